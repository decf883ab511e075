#!/usr/bin/env bash
# Time and memory at ten times the size, with a million distinct names, and with one huge line.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/bench/strace-log.sh
. "$(dirname "$0")/strace-log.sh"

calls_in() {
    "$LATREPORT" --json "$1" 2>/dev/null | jq '[.totals[].count] | add'
}

# memory LABEL CALLS NAME_BYTES ARGUMENT...
memory() {
    local label=$1 allowed=$((24 * $2 + 64000000 + $3))
    shift 3
    result "$label: memory over the allowance" \
        "$(ratio "$(peak_bytes "$LATREPORT" "$@")" "$allowed")" '<=' 1
}

# Each comparison sets `small` and `large` to two logs.
small_json() { "$LATREPORT" --json "$small"; }
large_json() { "$LATREPORT" --json "$large"; }
small_piped() { "$LATREPORT" --json - < <(cat "$small"); }
large_piped() { "$LATREPORT" --json - < <(cat "$large"); }
small_text() { "$LATREPORT" "$small"; }
large_text() { "$LATREPORT" "$large"; }

tenfold() {
    local small=$STRACE_LOG large=$BENCH_DIR/strace-5GB.log calls
    for _ in {1..10}; do cat "$STRACE_LOG"; done >"$large"
    sync "$large"
    calls=$(($(calls_in "$STRACE_LOG") * 10))
    race 5 small_json large_json small_piped large_piped
    result "5 GB file: time over that of 500 MB" "$(times_as_long large_json small_json)" '<=' 11
    result "5 GB pipe: time over that of 500 MB" "$(times_as_long large_piped small_piped)" '<=' 11
    memory "5 GB file" "$calls" 0 "$large" -o "$BENCH_DIR/report"
    memory "5 GB pipe" "$calls" 0 --json - < <(cat "$large")
    rm "$large"
}

# many_names SORT COUNT: a synthetic log of five calls for each of COUNT files, pids or addresses.
many_names() {
    mawk -v sort="$1" -v count="$2" 'BEGIN {
        for (i = 0; i < count; i++) {
            leader = sprintf("%-7d      0.000050 ", sort == "pids" ? 1000 + i : 1000)
            took = sprintf(" <0.%06d>", 5 + i % 37)
            if (sort == "addresses")
                for (j = 0; j < 5; j++)
                    print leader sprintf("futex(0x7f%010x, FUTEX_WAIT, 2, NULL) = 0", i * 64) took
            else {
                print leader sprintf("openat(AT_FDCWD, \"/data/%07d\", O_RDONLY) = 3", sort == "files" ? i : 0) took
                for (j = 0; j < 3; j++)
                    print leader "read(3, \"\"..., 4096) = 4096" took
                print leader "close(3) = 0" took
            }
            if (sort == "pids")
                print leader "+++ exited with 0 +++"
        }
    }'
}

million() {
    local small=$BENCH_DIR/fewer-names.log large=$BENCH_DIR/names.log
    many_names "$1" 100000 >"$small"
    many_names "$1" 1000000 >"$large"
    race 3 small_text large_text
    result "a million $1: time over that of 100,000 (quadratic is 100)" \
        "$(times_as_long large_text small_text)" '<=' 11
    memory "a million $1, --json" 5000000 "$2" --json "$large"
    memory "a million $1, -o" 5000000 "$2" "$large" -o "$BENCH_DIR/report"
    rm "$small" "$large"
}

pids_without_exits() {
    local log=$BENCH_DIR/names.log
    many_names pids 1000000 | grep -v exited >"$log"
    memory "a million pids with no exits, --json" 5000000 16000000 --json "$log"
    rm "$log"
}

long_line() {
    local small=$BENCH_DIR/long-line.log large=$STRACE_LOG
    {
        head -n 1000 "$STRACE_LOG"
        printf '1000       0.000050 write(3, "'
        head -c 60000000 /dev/zero | tr '\0' x
        printf '", 60000000) = 60000000 <0.020000>\n'
    } >"$small"
    race 3 small_json large_json
    result "a 60 MB line: time over that of 500 MB" "$(times_as_long small_json large_json)"
    memory "a 60 MB line, --json" 1000 0 --json "$small"
    memory "a 60 MB line, -o" 1000 0 "$small" -o "$BENCH_DIR/report"
    rm "$small"
}

tenfold
million files 14000000
million pids 16000000
pids_without_exits
million addresses 15000000
long_line
