#!/usr/bin/env bash
# A million rows of CSV against a mawk script that only counts and sums per operation.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

# make_rows FILE ISO: seeded rows, with ISO 8601 times if ISO is 1 and else epoch times.
make_rows() {
    [ -s "$1" ] && return
    mawk -v iso="$2" 'BEGIN {
        srand(1)
        split("read write open fsync getattr", ops)
        print "timestamp,op,pid,bytes,latency_us,file"
        for (i = 0; i < 1000000; i++) {
            us += int(rand() * 2000)
            s = int(us / 1e6)
            if (iso)
                printf "2024-05-13T09:%02d:%02d.%06dZ", s / 60, s % 60, us % 1e6
            else
                printf "%d.%06d", 1715590800 + s, us % 1e6
            printf ",%s,%d,%d,%d,data-%d.db\n", ops[1 + int(rand() * 5)], 4000 + rand() * 8,
                4096 * (1 + int(rand() * 32)), 20 * exp(rand() * rand() * 9), rand() * 50
        }
    }' >"$1.part"
    mv "$1.part" "$1"
}

count_and_sum() {
    mawk -F, 'NR > 1 { n[$2]++; sum[$2] += $5 } END { for (op in n) print op, n[op], sum[op] }' "$table"
}

json() { "$LATREPORT" --json "$table"; }

# measure LABEL FILE
measure() {
    local table=$2
    race 15 count_and_sum json
    result "CSV, $1: times faster than mawk" "$(times_as_long count_and_sum json)" '>=' 3
}

make_rows "$BENCH_DIR/epoch.csv" 0
make_rows "$BENCH_DIR/iso.csv" 1
measure "a million rows, epoch times" "$BENCH_DIR/epoch.csv"
measure "a million rows, ISO 8601 times" "$BENCH_DIR/iso.csv"
