#!/usr/bin/env bats
# Budgets on a report.
load common

# 1,000 fsyncs of 1 to 1,000 ms, one failed read and a long idle wait.
make_log() {
    {
        awk 'BEGIN { for (i = 1; i <= 1000; i++) printf "fsync(3) = 0 <%.6f>\n", i / 1000 }'
        echo 'read(9, 0x1, 1) = -1 EBADF (Bad file descriptor) <0.000010>'
        echo 'poll(NULL, 0, 5000) = 0 (Timeout) <5.000000>'
    } >log
}

# outcome FILE LIMIT: the exit status, the outcome and the figure.
outcome() {
    local code=0
    latreport --json "$1" --limit "$2" >out.json 2>stderr || code=$?
    echo "$code $(jq -r '.limits[0] | "\(.outcome) \(.actual)"' out.json)"
}

@test "each figure is held to its bound exactly" {
    make_log
    same "$(outcome log 'fsync:p99<=990ms')" "0 kept 990000000"
    same "$(outcome log 'fsync:p99<990ms')" "1 broken 990000000"
    same "$(outcome log 'fsync : p99.9 <= 998')" "1 broken 999000000"
    same "$(outcome log 'fsync:p999<=1s')" "0 kept 999000000"
    same "$(outcome log 'fsync:p5<=1s')" "0 kept 50000000"
    same "$(outcome log 'fsync:min<=999us')" "1 broken 1000000"
    same "$(outcome log 'fsync:mean<=0.5s')" "1 broken 500500000"
    same "$(outcome log 'f*:sum<=501s')" "0 kept 500500000000"
    same "$(outcome log 'fsync:count<=999')" "1 broken 1000"
    same "$(outcome log '*:errors<=0')" "1 broken 1"
}

@test "* is the work, and an idle operation can be named" {
    make_log
    same "$(outcome log '*:max<=1s')" "0 kept 1000000000"
    same "$(outcome log 'poll:max<=1s')" "1 broken 5000000000"
}

@test "a typo cannot pass" {
    make_log
    refused "no measured operation matches 'fsnyc'" log --limit 'fsnyc:p99<=1s'
    refused "no measured operation matches 'fsync'" log --limit 'fsync:p99<=1s' --where op=read
    refused "unknown figure 'p101'" log --limit 'fsync:p101<=1s'
    refused "unknown figure 'avg'" log --limit 'fsync:avg<=1s'
    refused "bad value '1 parsec'" log --limit 'fsync:p99<=1 parsec'
    refused "bad value '5ms'" log --limit 'fsync:count<=5ms'
    refused "OP:FIGURE<=VALUE" log --limit 'fsync:p99>=1s'
    refused "OP:FIGURE<=VALUE" log --limit 'p99<=1s'
}

@test "--limits reads a file, and names a bad line" {
    make_log
    printf '# budgets\r\n\r\nfsync:p50<=500ms  # the median\r\nread:errors<=0' >budgets
    run -1 latreport log --limits budgets --limit 'read:max<=1ms'
    contains "$output" "1 of 3 broken"
    printf 'fsync:p50<=1s\nfsync p99\n' >budgets
    refused "budgets:2:" log --limits budgets
    echo '# nothing' >budgets
    refused "holds no limit" log --limits budgets
    refused "missing" log --limits missing
}

@test "a name may hold a colon" {
    printf 'op,latency_us\nenq: TX <a>,5\n' >events.csv
    same "$(outcome events.csv 'enq: TX <a>:max<=4us')" "1 broken 5000"
}

@test "buckets break a limit only when their bounds prove it" {
    printf '%s\n' '     usecs               : count     distribution' \
        '      1024 -> 2047       : 100      |****|' >table
    contains "$(outcome table '*:p99<=1ms')" "1 broken"
    contains "$(outcome table '*:p99<=1.1ms')" "0 undecided"
    contains "$(outcome table '*:mean<=1.1ms')" "0 undecided"
    contains "$(outcome table '*:p99<=2048us')" "0 kept"
}

@test "a call that never returned breaks a limit that its wait already exceeds" {
    {
        for i in 1 2 3 4 5 6 7 8 9; do echo "7 10:00:0$i.000000 fsync(3) = 0 <0.00${i}000>"; done
        echo '7 10:00:10.000000 fsync(3 <unfinished ...>'
        echo '8 10:00:10.000000 flock(4, LOCK_EX <unfinished ...>'
        echo '9 10:00:15.000000 getpid() = 9 <0.000000>'
    } >log
    same "$(outcome log 'fsync:max<=1s')" "1 broken 5000000000"
    same "$(outcome log 'fsync:max<=5s')" "0 kept 9000000"
    same "$(outcome log 'fsync:p99<=1s')" "1 broken 5000000000"
    same "$(outcome log 'fsync:p90<=9ms')" "0 kept 9000000"
    same "$(outcome log 'fsync:mean<=100ms')" "1 broken 504500000"
    same "$(outcome log '*:sum<=10s')" "1 broken 10045000000"
    same "$(outcome log 'flock:max<=1s')" "1 broken 5000000000"
    contains "$(jq -r '.limits[0].text' out.json)" "at least 5.00 s with 1 call that never returned"
}
