#!/usr/bin/env bats
# Histogram formats. Expected values are worked out from the fixtures, or come from the tool.
load common

fixture() {
    echo "$FIXTURES/histogram/$1"
}

# record SECONDS LINE...: one record; "-" for no timestamp.
record() {
    echo '<begin record>'
    [ "$1" = - ] || echo "timestamp, microsec, ${1}000000, today"
    printf '%s\n' "${@:2}" '<end record>'
}

# bcc UNIT ROW...: each ROW is "LOW HIGH COUNT".
bcc() {
    local row low high count
    echo "     $1 : count     distribution"
    for row in "${@:2}"; do
        read -r low high count <<<"$row"
        echo "  $low -> $high : $count |**  |"
    done
}

# map HEADING ROW...: each ROW is a bpftrace range and a count.
map() {
    echo "$1:"
    printf '%s |@@  |\n' "${@:2}"
}

total() {
    json ".totals.work | $1" "${@:2}"
}

warnings() {
    json '.warnings | join("\n")' "$@"
}

@test "records from Oracle's views: upper bounds, repeated buckets, midnight" {
    local file
    file=$(fixture records-oracle.txt)
    same "$(total '[.count, .bounds.p50, .bounds.p99]' "$file")" \
        '[297,[4000000,8000000],[32000000,64000000]]'
    same "$(json '[.span_ns, .exact, .inputs[0].skipped_lines]' "$file")" '[9000000000,false,0]'
    contains "$(warnings "$file")" "upper bound"
    sed 's/ from gv.event_histogram//' "$file" >plain.txt
    same "$(total .bounds.p50 plain.txt)" '[8000000,16000000]'
}

@test "each datasource and unit gives its own bounds" {
    local source unit wanted
    while read -r source unit wanted; do
        { record 1 "latencyunit, $unit" "1, 5" && record 2 "DataSource, $source" "1, 6"; } >r.txt
        same "$(total .bounds.p50 r.txt)" "$wanted"
    done <<'END'
oracle millisec [0,1000000]
systemtap microsec [1000,2000]
dtrace nanosec [1,2]
bpf microsec [0,2000]
END
}

@test "tables inside records need no connector" {
    same "$(json '[.span_ns, .groups[0].key[0], .totals.work.count, .totals.work.bounds.p90]' \
        "$(fixture records-systemtap.txt)")" '[10000000000,"Disk reads",360,[512000,1024000]]'
}

@test "a counter reset is reported and its interval left out" {
    { record 1 "8, 100" && record 2 "8, 110" && record 3 "8, 4" && record 4 "8, 9"; } >r.txt
    same "$(total .count r.txt)" 15
    contains "$(warnings r.txt)" "falls at line 9: the counters were reset"
    same "$(total .count r.txt --counts interval)" 223
    same "$(json .span_ns r.txt --counts interval)" 4000000000
}

@test "a bucket that is missing for one record keeps its count" {
    { record 1 "8, 100" && record 2 "4, 1" && record 3 "4, 1" "8, 103"; } >r.txt
    same "$(total .count r.txt)" 4
}

@test "records with several labels are separate series" {
    for time in 1 2 3; do
        record "$time" "label, read" "8, $((time * 10))"
        record "$time" "label, write" "8, $((1000 + time))"
    done >r.txt
    same "$(json '[.span_ns, (.groups[] | .key[0], .count)]' r.txt)" '[2000000000,"read",20,"write",2]'
}

@test "a label that changes in every record is still one series" {
    for time in 1 2 3; do record "$time" "label, sample $time" "8, $((time * 10))"; done >r.txt
    same "$(total .count r.txt)" 20
    { record 4 "label, other" "8, 5" && record 5 "label, other" "8, 6"; } >>r.txt
    same "$(total .count r.txt)" 21
}

@test "records without a usable clock" {
    { record - "8, 1" && record - "8, 2" && record - "8, 4"; } >r.txt
    same "$(json .span_ns r.txt)" null
    same "$(json .span_ns r.txt --interval 3s)" 6000000000
    { record 5 "8, 1" && record 5 "8, 2" && record 8 "8, 4"; } >r.txt
    same "$(json .span_ns r.txt)" 4000000000
    contains "$(warnings r.txt)" "does not advance"
}

@test "AWR records count from 2010 and stamp the start of their interval" {
    local hour
    for hour in 0 1 2; do
        record "$((365 * 86400 + 3600 + hour * 3600))" "label, data from AWR" "8, $hour"
    done | sed 's/microsec/musec/' >r.txt
    same "$(json '[.span_ns, .inputs[0].skipped_lines]' r.txt)" '[7200000000000,0]'
    contains "$(latreport watch --no-follow r.txt 2>&1)" "2011-01-01 04:00:00"
}

@test "bad lines and unfinished records are counted; one record is refused" {
    { record 1 "8, 1" && record 2 "8, 3" "7, 1" && record 3 "8, 900" | sed '$d'; } >r.txt
    same "$(json '[.totals.work.count, .inputs[0].skipped_lines]' r.txt)" '[2,1]'
    contains "$(warnings r.txt)" "unfinished"
    refused "power of two" r.txt --strict
    record 1 "8, 1" >one.txt
    refused "--counts interval" one.txt
    refused "cumulative or interval" r.txt --counts both
}

@test "SystemTap: log and linear rows; bytes and negatives are left out" {
    local file
    file=$(fixture systemtap.txt)
    same "$(json '[.unit, .span_ns]' "$file")" '["unknown",null]'
    same "$(json '[.groups[] | [.key[0], .count, .bounds.p50, .bounds.p99]] | sort' "$file")" \
        '[["reads",10,[1,2],[1024,2048]],["writes",10,[200,250],[250,null]]]'
    contains "$(warnings "$file")" "does not measure time"
    contains "$(warnings "$file")" "negative"
}

@test "DTrace: three kinds of table, keys and times" {
    local file
    file=$(fixture dtrace.txt)
    same "$(json '[.groups[] | [.key[0], .count, .bounds.p99]] | sort' "$file" --unit us)" \
        '[["linear",16,[30000,null]],["log linear",4,[100000,200000]],["quantized",22,[256000,512000]]]'
    same "$(json .span_ns "$file")" 10000000000
}

@test "BCC: keys, devices, idle intervals and midnight" {
    local file
    file=$(fixture biolatency.txt)
    same "$(json '[.span_ns, (.groups[] | .key[0], .count)]' "$file")" '[17000000000,"sda",18,"sdb",7]'
    same "$(total '[.count, .bounds.p99]' "$file" -d sdb)" '[7,[16000,32000]]'
    same "$(warnings "$file")" ""
}

@test "BCC: a measured sum is used only if it is about the table" {
    { bcc usecs "0 1 0" "2 3 4" "4 7 6" && echo "avg = 4 usecs, total: 41 usecs, count: 10"; } >b.txt
    same "$(total .sum b.txt)" 41000
    sed -i 's/count: 10/count: 25/' b.txt
    same "$(total .sum b.txt)" 48000
}

@test "BCC: libbpf's joined keys, clamped last row and linear tables" {
    { printf 'disk = sda\tflags = Read\n' && bcc usecs "0 1 1"; } >b.txt
    same "$(json '.groups[0].key' b.txt -d sda)" '["sda Read"]'
    bcc nsec "16777216 33554431 2" >b.txt
    same "$(total .bounds.p50 b.txt)" '[16777216,33554432]'
    sed -i 's/count  /count /' b.txt
    same "$(total .bounds.p50 b.txt)" '[16777216,null]'
    printf '%s\n' " msecs : count     distribution" " 20 : 5 |*|" " 30 : 0 | |" " 70 : 1 |*|" >b.txt
    same "$(total '[.bounds.p50, .bounds.p99]' b.txt)" '[[20000000,30000000],[70000000,80000000]]'
}

@test "BCC: wrapped negatives and tables that are not time" {
    { bcc usecs "2 3 4" "18014398509481984 36028797018963967 1" && bcc Kbytes "4 7 50"; } >b.txt
    same "$(total .count b.txt)" 4
    contains "$(warnings b.txt)" "'Kbytes'"
    bcc runqlen "0 1 9" >b.txt
    refused "do not measure time" b.txt
}

@test "BCC: biolatency -j" {
    local second
    for second in 10 20; do
        echo "09:15:$second"
        echo "{'ts': '2024-05-01 09:15:$second', 'val_type': 'msecs', 'data': [{'interval-start': 2, 'interval-end': 3, 'count': $((30 - second))}], 'disk': b'vda'}"
    done >b.txt
    same "$(json '[.span_ns, (.groups[] | .key[0], .count, .bounds.p50)]' b.txt -d vda)" \
        '[20000000000,"vda",30,[2000000,4000000]]'
}

@test "bpftrace: text and JSON both hold the 600 calls that were made" {
    local file
    for file in bpftrace-pread.txt bpftrace-pread.json; do
        same "$(json '[.unit, (.groups[] | .key[0], .count, .bounds.p50)]' "$(fixture $file)")" \
            '["ns","pread",600,[8000,16000]]'
        contains "$(warnings "$(fixture $file)")" "unit of @usecs from its name"
    done
}

@test "bpftrace: every shape of row" {
    local row wanted
    while IFS=';' read -r row wanted; do
        map @ns "$row" >m.txt
        same "$(total .bounds.p50 m.txt)" "$wanted"
    done <<'END'
[1] 2;[1,2]
[0, 1] 2;[0,2]
[512K, 1M)2;[524288,1048576]
(..., 100) 2;[0,100]
[100, ...) 2;[100,null]
END
    echo '{"type": "hist", "data": {"@ms": [{"max": -1, "count": 5}, {"min": 9, "count": 1}]}}' >m.json
    same "$(total '[.count, .bounds.p50]' m.json)" '[1,[9000000,null]]'
}

@test "bpftrace: names give units, and leave out what is not time" {
    { map @ "[1] 1" && map @bytes "[1] 20" && map '@read_us[sda, 7]' "[1] 300" && echo '@start[9]: 5'; } >m.txt
    same "$(json '[.groups[] | .key[0], .count, .bounds.p50]' m.txt -d sda)" '["sda, 7",300,[1000,2000]]'
    same "$(total .count m.txt)" 300
    same "$(total .count m.txt --unit ms)" 301
    map @lat "[1] 1" >m.txt
    same "$(json .unit m.txt)" unknown
    map $'@us[\n    inner+4\n    outer+8\n]' "[1] 1" >m.txt
    same "$(json '.groups[0].key' m.txt)" '["inner+4 outer+8"]'
}

@test "bpftrace: the assumption about counts is stated, doubted and can be changed" {
    { map @us "[1] 10" && map @us "[1] 25" && map @us "[1] 30" "[2, 4) 1"; } >m.txt
    same "$(total .count m.txt)" 66
    contains "$(warnings m.txt)" "assumed that each histogram holds one interval"
    contains "$(warnings m.txt)" "look cumulative"
    same "$(json '[.totals.work.count, .span_ns]' m.txt --counts cumulative --interval 2s)" '[31,6000000000]'
    map @us "[1] 3" >>m.txt
    lacks "$(warnings m.txt)" "look cumulative"
}

@test "HdrHistogram: the bounds hold the values that were recorded, in every encoding" {
    local median
    median=$(for second in 1 2 3; do seq "${second}000" "${second}000" "${second}000000"; done |
        sort -n | sed -n 1500p)
    local holds="[.count, (.bounds.p50 | .[0] <= $median and $median < .[1] and .[1] - .[0] < 1100)]"
    same "$(total "$holds" "$(fixture hdr-v2.hlog)" --unit ns --where op=read)" '[3000,true]'
    same "$(total "$holds" "$(fixture hdr-v1.hlog)" --unit ns)" '[3000,true]'
    same "$(total "$holds" "$(fixture hdr-v0.hlog)" --unit ns)" '[3000,true]'
    same "$(total "$holds" "$(fixture hdr-double.hlog)" --unit ms)" '[3000,true]'
    same "$(json '[.unit, .span_ns, .totals.work.count]' "$(fixture hdr-v2.hlog)")" '["unknown",3000000000,3030]'
}

@test "HdrHistogram: end times, milliseconds and damage" {
    awk -F, -v OFS=, '{ $2 = "170000000" NR "000"; $1 = "170000000" (NR - 1) "000"; print }' \
        "$(fixture hdr-v1.hlog)" >ends.hlog
    same "$(json .span_ns ends.hlog)" 3000000000
    sed '2s/.\{40\}$//' "$(fixture hdr-v1.hlog)" >cut.hlog
    same "$(json '[.totals.work.count, .inputs[0].skipped_lines]' cut.hlog)" '[2000,1]'
}

@test "fio: the bounds hold the latencies in the same job's log of single operations" {
    local file count median
    file=$(fixture fio_clat_hist.1.log)
    count=$(total .count "$file" --where op=read)
    same "$count" "$(awk -F, '$2 == 0 { for (i = 4; i <= NF; i++) n += $i } END { print n }' "$file")"
    median=$(awk -F', ' '$3 == 0 { print $2 }' "$(fixture fio_clat.1.log)" | head -n "$count" |
        sort -n | sed -n "$(((count + 1) / 2))p")
    same "$(total ".bounds.p50 | .[0] <= $median and $median < .[1]" "$file" --where op=read)" true
    same "$(json .span_ns "$file")" 2020000000
}

@test "fio: old logs are in microseconds, and impossible counts are refused" {
    awk 'BEGIN { printf "1000, 1, 4096"; for (i = 0; i < 1216; i++) printf ", %d", i == 192; print "" }' >old.log
    same "$(json '.groups[0] | [.key[0], .bounds.p50]' old.log)" '["write",[256000,260000]]'
    sed 's/0$/9000000000000000000/' old.log >bad.log
    refused "corrupt" bad.log
}

@test "fio: a histogram log is not pooled with the same job's latency log" {
    mkdir logs
    cp "$(fixture fio_clat_hist.1.log)" "$(fixture fio_clat.1.log)" logs
    same "$(total .count logs)" "$(wc -l <logs/fio_clat.1.log)"
}

@test "every fixture reads the same with CRLF, blank lines and a prompt above it" {
    local file
    for file in "$FIXTURES"/histogram/*.{txt,json,hlog} "$(fixture fio_clat_hist.1.log)"; do
        { echo 'user@host:~$ sudo ./tool' && sed 's/$/  \r\n/' "$file"; } >copy
        contains "$(json .groups copy)" '"count"'
        same "$(json '[.groups, .span_ns]' copy)" "$(json '[.groups, .span_ns]' "$file")"
    done
}

@test "a mode that is said to be under a latency lies wholly under it" {
    {
        echo '     msecs : count     distribution'
        printf '%s -> %s : %s |*|\n' 0 1 1200 2 3 400 4 7 0 8 15 0 16 31 100 32 63 300 64 127 0
    } >modes.txt
    contains "$(latreport modes.txt)" "80% of operations under 4 ms"
}
