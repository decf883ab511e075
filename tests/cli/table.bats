#!/usr/bin/env bats
# The tables of BCC tools, fio and perf trace.
load common

T=$FIXTURES/table
BY_OP='[.groups[] | [.key[0], .count, .errors, .sum]] | sort'

@test "lustreslower: operations are spelled out, and an unsigned error is an error" {
    same "$(json "$BY_OP" "$T/lustreslower.txt")" \
        '[["commit",1,0,9000000],["fsync",1,0,40000000],["getattr",1,0,1750000],["open",1,0,1200000],["read",2,0,252000000],["write",3,1,22050000]]'
    same "$(json '.groups[0].key[0]' "$T/lustreslower.txt" --by errno --where 'errno=E*')" ENOSPC
}

@test "lustreslower: names with spaces, commas and digits survive" {
    same "$(json '[.groups[].key]' "$T/lustreslower.txt" --by comm,pid,file --where op=read)" \
        '[["worker 7","1234567","12 R 4 5 6.00"],["Web Content","4242","my notes, old.txt"]]'
    same "$(json '.groups[0].key' "$T/lustreslower.txt" --by comm,file -p 900)" '["nfsd","export.db"]'
}

@test "lustreslower: the threshold, lost samples and midnight" {
    contains "$(json .warnings "$T/lustreslower.txt")" "1 ms"
    contains "$(json .warnings "$T/lustreslower.txt")" 12
    same "$(json '[.span_ns, .inputs[0].skipped_lines]' "$T/lustreslower.txt")" '[4006500000,0]'
}

@test "lustreslower: latency by file, process and size" {
    run --separate-stderr latreport "$T/lustreslower.txt"
    contains "$output" "my notes, old.txt"
    contains "$output" "Web Content"
    contains "$output" "By I/O size"
    contains "$(tr -s ' ' <<<"$output")" "read 128 MiB 1 250 ms 89.4% *250 ms *250 ms 250 ms"
}

@test "a loss report in the middle of a row does not lose the row" {
    sed 's/^\(23:59:58 dd .* 104\)/\1Possibly lost 3 samples\n/' "$T/lustreslower.txt" >split.txt
    same "$(json "$BY_OP" split.txt)" "$(json "$BY_OP" "$T/lustreslower.txt")"
    contains "$(json .warnings split.txt)" 15
}

@test "a row that is cut inside its latency is skipped, not misread" {
    head -n 5 "$T/lustreslower.txt" | head -c -10 >cut.txt
    same "$(json '[.totals.work.count, .inputs[0].skipped_lines]' cut.txt)" '[2,1]'
}

@test "a table with no rows names the threshold, and one with no banner warns" {
    head -n 2 "$T/lustreslower.txt" >empty.txt
    refused "no operation was slower than 1 ms" empty.txt
    tail -n +2 "$T/lustreslower.txt" >bare.txt
    contains "$(json .warnings bare.txt)" --recorded-above
    lacks "$(json .warnings bare.txt --recorded-above 1ms)" --recorded-above
    same "$(json '.inputs[0].threshold' "$T/mix_lat.1.log" --recorded-above 1us)" 1000
}

@test "-j output: unquoted commas, Python's b'' and negative results" {
    same "$(json '[.groups[] | .key + [.sum, .errors]]' "$T/lustreslower.csv" --by op,comm,file)" \
        '[["write","dd","big.dat",23000000,1],["getattr","Web Content","my notes.txt",900000,0],["read","a,b","x,y.txt",250000,0],["fsync","dd","say \"hi\", 1,R,2,3,4,.txt",30000,0]]'
    same "$(json .span_ns "$T/lustreslower.csv")" 49750000
    sed 1s/ENDTIME_us/ENDTIME_ns/ "$T/lustreslower.csv" >libbpf.csv
    same "$(json .span_ns libbpf.csv)" 15010000
    head -n 2 "$T/lustreslower.csv" >commas.csv
    same "$(json '.groups[0] | .key + [.sum]' commas.csv --by comm,file)" '["a,b","x,y.txt",250000]'
}

@test "aliext4writeslower: stage sums equal awk's" {
    local sums
    sums=$(awk 'NR > 2 { last = NF - ($NF == "big.dat" ? 1 : 2); for (i = 0; i < 7; i++) sum[i] += $(last - 6 + i) }
        END { for (i = 0; i < 7; i++) printf "%s%.0f", i ? "," : "[", sum[i] * 1e6; print "]" }' \
        "$T/aliext4writeslower.txt")
    same "$(json '[.stages[].sum]' "$T/aliext4writeslower.txt")" "$sums"
    same "$(json '.stages[0] | [.name, .inside]' "$T/aliext4writeslower.txt")" '["pg_alloc","write_begin"]'
    same "$(json '.groups[0] | .key + [.count]' "$T/aliext4writeslower.txt" -d sdc1 --by op,comm)" \
        '["write","log writer 2",20]'
}

@test "aliext4writeslower: shares add up to 100%, and words say what dominates" {
    latreport "$T/aliext4writeslower.txt" 2>/dev/null >report.txt
    same "$(grep -E '^ *(pg_|jbd2_|block_|balance_|write_|unmeasured).*%.*%.*%' report.txt |
        grep -oE '[0-9.]+%' | awk '{ sum[NR % 3] += $1 } END { printf "%.1f %.1f %.1f", sum[0], sum[1], sum[2] }')" \
        "100.0 100.0 100.0"
    contains "$(tr -s ' \n' ' ' <report.txt)" "balance_dirty dominates, with 40.0% of the time: throttling"
    contains "$(tr -s ' \n' ' ' <report.txt)" "slowest tenth differ most in balance_dirty"
    latreport "$T/aliext4writeslower.txt" --max 10 2>/dev/null | tr -s ' \n' ' ' >report.txt
    contains "$(<report.txt)" "write_begin dominates"
    contains "$(<report.txt)" "Inside it pg_alloc is the largest stage"
}

@test "aliext4writeslower: words, table and figure give a stage the same share" {
    {
        sed -n 1,2p "$T/aliext4writeslower.txt"
        echo '09:15:02 sdb1 dd 77 4096 0 100.00 19.86 13.70 4.90 10.57 48.90 29.66 0.00 big.dat'
    } >shares.txt
    latreport shares.txt -o out 2>/dev/null | tr -s ' \n' ' ' >report.txt
    local share
    share=$(grep -oP 'pg_alloc is the largest stage, with \K[0-9.]+%' report.txt)
    contains "$(<report.txt)" "pg_alloc in write_begin 19.9 ms 19.9 ms $share"
    same "$(grep -oP 'pg_alloc \K[0-9.]+%' out/stages.svg | sort -u)" "$share"
}

@test "biosnoop: a blank disk, touching columns, and the queue beside the latency" {
    same "$(json '[.groups[] | .key + [.sum]]' "$T/biosnoop.txt" --by device,op)" \
        '[["sda","write",30500000],["nvme0n1","read",1250000],["","read",250000]]'
    same "$(json '.stages[] | [.name, .beside, .sum]' "$T/biosnoop.txt")" '["queue",true,1202100000]'
}

@test "sibling tools are read from their header" {
    printf '%s\n' 'Tracing run queue latency higher than 100 us' \
        'TIME     COMM             TID           LAT(us) PREV COMM        PREV TID' \
        '09:00:00 worker 1         77               1500 swapper 2        0' >runq.txt
    same "$(json '.groups[0] | .key + [.sum]' runq.txt --by comm,tid,prev_comm)" '["worker 1","77","swapper 2",1500000]'
    printf '%s\n' 'Tracing sync read/writes slower than 10 ms' \
        'TIME(s)  COMM           TID    D BYTES   LAT(ms) FILENAME' \
        '0.142    java           1112   R 4096      25.53 part' >file.txt
    same "$(json "$BY_OP" file.txt -p 1112)" '[["read",1,0,25530000]]'
    printf '%s\n' 'TIME(ms)     DISK ID      COMM             PID    LAT(ms)' '             MAJOR MINOR' \
        '611          8     16     bash             4179        10' >bio.txt
    same "$(json '.groups[0] | .key + [.sum]' bio.txt --by device --strict)" '["8:16",10000000]'
    printf '%s\n' 'COMM           PID    LAT(ms)             RVAL FUNC' \
        'cat            12        3.00               2a vfs_read 0x1' '    do_syscall_64' >func.txt
    same "$(json "$BY_OP" func.txt --strict)" '[["vfs_read",1,0,3000000]]'
}

@test "a table with an unknown column still gives its threshold" {
    printf '%s\n' 'Tracing things slower than 5 ms' 'TIME     PID  ZONE LAT(ms)' '09:00:00 77   east    6.00' >new.txt
    same "$(json '.groups[0] | .key + [.sum]' new.txt --by zone)" '["east",6000000]'
    contains "$(json .warnings new.txt)" "slower than 5 ms"
}

@test "dbslower keeps a query's verb and none of its literals" {
    printf '%s\n' 'TIME(s)        PID           MS QUERY' "1.000000       77      2000.500 SELECT * FROM t WHERE pw = 'secret'" \
        'AND 1 = 1' >db.txt
    same "$(json "$BY_OP" db.txt --strict)" '[["select",1,0,2000500000]]'
    lacks "$(latreport export db.txt 2>&1)" secret
}

@test "fio: the figures equal fio's own" {
    same "$(json '[.groups[] | [.key[0], .count, .min, .max, .mean]] | sort' "$T/mix_lat.1.log")" \
        "$(jq -c 'to_entries | map([.key, .value.total_ios, (.value.lat_ns | .min, .max, (.mean | round))])' "$T/mix-totals.json")"
    same "$(json .warnings "$T/mix_lat.1.log")" '[]'
}

@test "fio: logs of the same I/Os are not pooled, and bandwidth is no latency" {
    mkdir logs
    cp "$T"/mix_*.log logs/
    same "$(json '[.totals.work.count, [.inputs[].path]]' logs)" '[40,["logs/mix_lat.1.log"]]'
    refused "bandwidth log" "$T/mix_bw.1.log"
    : >logs/mix_slat.1.log
    same "$(json .totals.work.count logs/mix_*lat.1.log)" 40
    refused "is empty" logs/mix_slat.1.log
}

@test "fio: averages, old units and windows with a maximum" {
    contains "$(latreport "$T/avg_lat.1.log" 2>/dev/null | sed -n 2p)" " window averages"
    contains "$(json .warnings "$T/avg_lat.1.log")" averag
    printf '5, 250, 0, 4096\n6, 350, 1, 4096\n' >old_lat.log
    contains "$(json .warnings old_lat.log)" "--unit us"
    same "$(json .totals.work.sum old_lat.log --unit us)" 600000
    printf '100, 250, 900, 1, 0, 0\n' >both_lat.1.log
    same "$(json "$BY_OP" both_lat.1.log)" '[["write",1,0,250]]'
}

@test "perf trace: counts and errors equal perf's own summary" {
    same "$(json '.groups | sort_by(.key)[] | "\(.key[0]) \(.count) \(.errors)"' "$T/perf-trace.txt" --strict)" \
        "$(awk 'NF == 8 && /%$/ && $2 ~ /^[0-9]+$/ { calls[$1] += $2; errors[$1] += $3 }
            END { for (name in calls) print name, calls[name], errors[name] }' "$T/perf-trace.txt" | sort)"
    same "$(json '.groups[0] | [.key[0], .kind, .max]' "$T/perf-trace.txt")" '["wait4","idle",23578000]'
}

@test "perf trace: a call that is never continued is unfinished" {
    head -n 8 "$T/perf-trace.txt" >hang.txt
    same "$(json '.unfinished[] | [.op, .tid, .waited_ns]' hang.txt)" '["wait4","32546",23242000]'
}

@test "perf trace: a call that is printed after its thread's exit is not unfinished" {
    cat >swapped.txt <<'EOF'
     2.000 ( 0.010 ms): ls/7 brk()                    = 0x5000
     3.000 (         ): ls/7 exit_group()             = ?
     1.000 (         ): ls/7 execve(filename: 0x10)   ...
   900.000 ( 0.010 ms): sh/6 close(fd: 3)             = 0
EOF
    same "$(json '[.unfinished, (.warnings[] | select(test("--sort-events")) | true)]' swapped.txt)" '[[],true]'
}

@test "perf trace: a futex wake is no wait on its address" {
    printf '%s\n' '     1.000 ( 5.000 ms): a/77 futex(uaddr: 0x10, op: WAIT|PRIVATE_FLAG) = 0' \
        '     7.000 ( 0.010 ms): a/77 futex(uaddr: 0x10, op: WAKE|PRIVATE_FLAG, val: 1) = 1' >futex.txt
    same "$(json '[.groups[] | .key + [.kind, .sum]]' futex.txt --by address)" '[["0x10","idle",5000000],["","work",10000]]'
    same "$(latreport futex.txt | grep -c '^  0x10 ')" 1
}

@test "perf trace: one thread, paths, and a summary alone" {
    printf '%s\n' '     1.500 ( 0.020 ms): read(fd: 3</etc/a, b>, buf: 0x1, count: 64)  = 64' \
        '     2.000 (1200.000 ms): openat(dfd: CWD, filename: "/x/1 y(", flags: RDONLY) = 3' >one.txt
    same "$(json '[.groups[] | .key + [.sum]]' one.txt --by file)" '[["/x/1 y(",1200000000],["/etc/a, b",20000]]'
    sed -n '/Summary/,$p' "$T/perf-trace.txt" >summary.txt
    refused "without -s" summary.txt
}

@test "trace2heatmap: units come from the header or from options, and are not guessed" {
    printf 'TIMEus DELTAus\n5000120 340\n5000000 20\n' >two.txt
    same "$(json '[.inputs[0].format, .totals.work.sum, .span_ns]' two.txt)" '["trace2heatmap",360000,340000]'
    tail -n +2 two.txt >bare.txt
    same "$(json '[.unit, .totals.work.sum]' bare.txt)" '["unknown",360]'
    same "$(json '[.totals.work.sum, .span_ns]' bare.txt --unit us --time-unit us)" '[360000,340000]'
}

@test "every table reads the same after Windows and a ticket" {
    local name
    for name in lustreslower.txt lustreslower.csv aliext4writeslower.txt biosnoop.txt mix_lat.1.log perf-trace.txt; do
        { printf '\357\273\277me@box:~$ sudo ./tool 1\nNightly run\n\n'; sed 's/$/ \r/; 4G' "$T/$name"; } | head -c -1 >"$name"
        same "$(json '[.groups, .span_ns, .stages]' "$name" --strict)" "$(json '[.groups, .span_ns, .stages]' "$T/$name")"
    done
}
