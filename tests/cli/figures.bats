#!/usr/bin/env bats
# The pictures of a report. Their text is read back from the SVG.

load common

# calls COUNT: a synthetic strace log of reads, writes and idle waits, with one slow fsync.
calls() {
    awk -v count="$1" 'BEGIN {
        split("read(3, \"\", 9)|write(4, \"\", 9)|read(3, \"\", 9)|epoll_wait(5, [], 1, 0)", calls, "|")
        for (i = 0; i < count; i++) {
            seed = (seed * 75 + 74) % 65537
            latency = i == 70 ? 2.5 : int(exp(seed / 9000)) / 1e6
            printf "%.6f %s = 0 <%.6f>\n", 1700000000 + now, i == 70 ? "fsync(4)" : calls[i % 4 + 1], latency
            now += latency + 0.0001
        }
    }'
}

# words FILE.svg
words() {
    sed -n 's/^<text[^>]*>\(.*\)<\/text>$/\1/p' "$1" | tr '\n' ' '
}

# cells: the count and the time in out/heatmap.csv.
cells() {
    awk -F, 'NR > 1 { count += $5; waited += $6 } END { printf "[%.0f,%.0f]", count, waited }' out/heatmap.csv
}

# record SECONDS COUNT: one interval's histogram.
record() {
    printf '<begin record>\ntimestamp,microsec,%d000000,label\nlatencyunit,millisec\n' "$1"
    printf 'datasource,systemtap\n1,%d\n8,%d\n<end record>\n' "$2" "$(($2 / 10))"
}

@test "every figure is a signed PNG and a small, well-formed SVG" {
    calls 40000 >trace.log
    latreport trace.log -o out
    for name in overview frequency intensity operations percentiles scatter; do
        same "$(head -c 4 "out/$name.png" | tail -c 3)" PNG
        head -c 512 "out/$name.png" | grep -aq 'Written by latreport'
        head -c 512 "out/$name.svg" | grep -q 'Written by latreport'
        [ "$(wc -c <"out/$name.svg")" -lt 500000 ]
        run ! grep -q '<script' "out/$name.svg"
    done
    [ ! -e out/stages.png ]
    [ ! -e out/distributions.png ]
    command -v xmllint >/dev/null || skip "xmllint is not installed"
    xmllint --noout out/*.svg
}

@test "the cells add up to the work, under filters and a fixed scale too" {
    calls 5000 >trace.log
    for options in "" "--where op=read" "--min 100us" "--from 1s" "--min-bucket 3 --max-bucket 6"; do
        read -ra words <<<"$options"
        latreport trace.log "${words[@]}" -o out
        same "$(cells)" "$(json '.totals.work | [.count, .sum]' trace.log "${words[@]}")"
    done
}

@test "the bytes are the same at any thread count" {
    calls 40000 >trace.log
    latreport trace.log --threads 1 -o one
    latreport trace.log --threads 4 -o four
    for file in one/*.png one/*.svg one/heatmap.csv; do
        cmp "$file" "four/${file#one/}"
    done
}

@test "a map says what it shows, what it leaves out, and its limits" {
    calls 400 >trace.log
    run -1 latreport trace.log --limit 'fsync:max<=10ms' --title 'Nightly run' -o out
    for part in 'Nightly run' trace.log '300 operations' 'Left out: 100 idle waits' 'p99 ' \
        'max 2.50 s' 'limit 10 ms' 'is broken' '1 ms' 'operations per second'; do
        contains "$(words out/frequency.svg)" "$part"
    done
    contains "$(words out/operations.svg)" 'epoll_wait idle'
}

@test "a fixed top of the colour scale is shown as open" {
    calls 4000 >trace.log
    latreport trace.log --frequency-maxval 40 -o out
    contains "$(words out/frequency.svg)" '≥ 40/s'
}

@test "one call, no clock, an empty selection and a hang all get pictures" {
    echo 'read(3, "", 9) = 0 <0.000250>' >one.log
    latreport one.log -o out
    same "$(cells)" '[1,250000]'
    contains "$(words out/frequency.svg)" 'operation order'

    latreport one.log --min 1s -o out
    same "$(cells)" '[0,0]'
    contains "$(words out/overview.svg)" 'No operation matches the selection'

    echo '812 10:00:00.000000 read(3,  <unfinished ...>' >hang.log
    latreport hang.log -o out
    contains "$(words out/overview.svg)" 'Never returned'
    contains "$(words out/overview.svg)" 'thread 812'
}

@test "histograms are marked as estimates and get no scatter plot" {
    { record 10 0; record 13 100; record 14 300; } >stream.txt
    latreport stream.txt -o out
    same "$(cells)" "$(json '.totals.work | [.count, .sum]' stream.txt)"
    contains "$(words out/intensity.svg)" 'estimated time waited'
    contains "$(words out/frequency.svg)" 'p99 ~'
    [ ! -e out/scatter.png ]
}

@test "a single interval gets a map of groups against latency" {
    { record 10 0; record 13 100; } >stream.txt
    latreport stream.txt -o out
    contains "$(words out/frequency.svg)" 'in one interval'
    contains "$(words out/frequency.svg)" '91% 9%'
}

@test "hostile names stay text" {
    printf 'time_s,latency_ms,op\n1,2,</text><script>x</script>\n2,3,\033[2J\377\357\277\277\n3,4,%s\n' \
        "$(printf '読%.0s' {1..900})" >names.csv
    latreport names.csv --title ']]><img onerror=x>' -o out
    run ! grep -qE '<script|<img|'$'\033' out/*.svg
    contains "$(words out/operations.svg)" '&lt;script&gt;'
    command -v xmllint >/dev/null || skip "xmllint is not installed"
    xmllint --noout out/*.svg
}

@test "a limit that the buckets cannot decide is not called met" {
    printf '%s\n' '     usecs               : count     distribution' \
        '       512 -> 1023       : 10       |****|' >h.txt
    latreport h.txt --limit '*:p50<=700us' --limit '*:max<=2ms' -o out >/dev/null
    contains "$(cat out/overview.svg)" '700us is undecided; *:max&lt;=2ms is met'
}

@test "under a fixed scale, the outer cells of heatmap.csv reach to what they hold" {
    calls 400 >trace.log
    latreport trace.log --min-bucket 3 --max-bucket 6 -o out
    same "$(awk -F, 'NR > 1 && ($6 < $5 * $3 || $6 >= $5 * $4)' out/heatmap.csv)" ""
    same "$(cut -d, -f4 out/heatmap.csv | sort -n | tail -n 1)" 2500000001
}

@test "one input's threshold is not claimed for all" {
    latreport "$FIXTURES/table/lustreslower.txt" "$FIXTURES/strace/server.log" -o out
    contains "$(cat out/summary.txt)" 'partly recorded above 1 ms only'
    contains "$(words out/frequency.svg)" 'Some inputs did not record'
    lacks "$(words out/frequency.svg)" 'slow tail alone'
}

@test "pictures say that a call's total is its self time, and that a curve may end higher" {
    latreport "$FIXTURES/oracle/trace_19c.trc" -o out
    contains "$(words out/overview.svg)" 'Totals of calls leave out their child calls'
    contains "$(words out/operations.svg)" 'Totals of calls leave out their child calls'
    lacks "$(words out/frequency.svg)" 'Totals of calls'

    latreport "$FIXTURES/oracle/awr_19c.txt" -o out
    contains "$(words out/percentiles.svg)" 'may truly end far higher'
}

@test "a comparison's pictures say what was recorded, and where their time starts" {
    local averages=$FIXTURES/table/avg_lat.1.log tail=$FIXTURES/table/lustreslower.txt
    latreport compare "$averages" "$averages" -o out
    contains "$(words out/before.svg)" '5 window averages'
    contains "$(words out/percentiles.svg)" 'Each event is an average'

    latreport compare "$tail" "$tail" --from 2s -o out
    contains "$(words out/after.svg)" 'time since the first operation shown'
    contains "$(words out/percentiles.svg)" 'slow tail alone'
}

@test "pictures spell multiples of cycles as the text does" {
    printf 'op,latency_cycles\nload,40\nload,175000\nload,175000\nload,2000000\n' >t.csv
    contains "$(latreport t.csv -o out)" "175 kcyc"
    contains "$(words out/overview.svg)" "175 kcyc"
    contains "$(words out/overview.svg)" "2.00 Mcyc"
    run -1 grep -E '[0-9][kMG] cyc' out/*.svg
}
