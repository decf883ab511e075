#!/usr/bin/env bats
# Which format a file is taken for, and which files of a folder are traces.
load common

calls() {
    echo '09:00:00.000100 read(3, "a", 1) = 1 <0.000010>'
    echo '09:00:00.000200 read(3, "a", 1) = 1 <0.000030>'
}

@test "a program's own output above the first call is not taken for a table" {
    local row
    for row in '%d' '%d 7' '%d,alice,7' 'copied block %d, 512 bytes' '%d\tok\t0.5'; do
        {
            awk -v row="$row" 'BEGIN { for (i = 0; i < 40000; i++) printf row "\n", i }'
            calls
        } >log
        same "$(json '[.inputs[0].format, .totals.work.sum]' log)" '["strace",40000]'
    done
}

@test "the refusal of what only looks like a table names --format" {
    printf 'id,name,age\n1,ann,30\n2,bob,40\n' >people
    refused "--format" people
}

@test "a report among the traces changes nothing" {
    mkdir traces
    cp "$FIXTURES/table/lustreslower.txt" traces/
    latreport traces -o traces >first.txt 2>first.stderr
    latreport traces -o traces/report >/dev/null 2>&1
    latreport compare traces/lustreslower.txt traces/lustreslower.txt -o traces/diff &>/dev/null
    LC_ALL=C.UTF-8 latreport traces/lustreslower.txt >traces/notes.txt 2>/dev/null
    latreport traces >second.txt 2>second.stderr
    cmp first.txt second.txt
    cmp first.stderr second.stderr
    cmp traces/summary.json traces/report/summary.json
    same "$(latreport compare traces traces --json 2>/dev/null | jq '.base | length')" 1
}

@test "a file of a report is refused as one, even under a title that wraps" {
    local file long
    long=$(printf 'a-long-name/%.0s' {1..12})
    mkdir -p "$long"
    cp "$FIXTURES/table/requests.csv" "$long"
    latreport "$FIXTURES/table/requests.csv" -o out/plain >/dev/null
    latreport "$FIXTURES"/table/{avg_lat.1.log,biosnoop.txt} --title "$(seq -s ' ' 80)" -o out/long &>/dev/null
    latreport compare "$long/requests.csv" "$long/requests.csv" -o out/compared &>/dev/null
    for file in table/avg_lat.1.log perf/demo.data; do
        LC_ALL=C.UTF-8 latreport "$FIXTURES/$file" >"out/plain/${file##*/}.txt" 2>/dev/null
    done
    for file in out/*/*; do
        refused "part of a report" "$file"
    done
}

@test "bare numbers in a folder are read only if it holds nothing better" {
    mkdir traces
    seq 100 104 >traces/pids
    same "$(json .totals.work.count traces --unit us)" 5
    calls >traces/calls.log
    : >traces/errors.log
    cp "$FIXTURES/table/mix-totals.json" traces/
    same "$(json '[.totals.work.count, (.warnings[] | capture("passed over: (?<why>[a-z]+)").why)]' traces --unit us)" \
        '[2,"empty","not","nothing"]'
    same "$(latreport compare traces traces --json 2>/dev/null | jq -c .base)" '["traces/calls.log"]'
}

@test "JSON is not taken for a table" {
    printf '{\n "clat_ns" : {\n  "min" : 1,\n  "max" : 2,\n  "N" : 3\n }\n}\n' >fio.json
    refused "is JSON" fio.json
}
