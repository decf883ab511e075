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

# shellcheck disable=SC2002 # the pipe is what is measured
through_pipe() {
    cat "$1" | "$LATREPORT" --json -
}

tenfold() {
    local large=$BENCH_DIR/strace-5GB.log calls
    for _ in {1..10}; do cat "$STRACE_LOG"; done >"$large"
    sync "$large"
    calls=$(($(calls_in "$STRACE_LOG") * 10))
    result "5 GB file: time over that of 500 MB" "$(ratio "$(best_seconds 3 "$LATREPORT" --json "$large")" \
        "$(best_seconds 3 "$LATREPORT" --json "$STRACE_LOG")")" '<=' 11
    result "5 GB pipe: time over that of 500 MB" "$(ratio "$(best_seconds 2 through_pipe "$large")" \
        "$(best_seconds 2 through_pipe "$STRACE_LOG")")" '<=' 11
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
    local log=$BENCH_DIR/names.log tenth whole
    many_names "$1" 100000 >"$log"
    tenth=$(best_seconds 3 "$LATREPORT" "$log")
    many_names "$1" 1000000 >"$log"
    whole=$(best_seconds 3 "$LATREPORT" "$log")
    result "a million $1: time over that of 100,000 (quadratic is 100)" "$(ratio "$whole" "$tenth")"
    memory "a million $1, --json" 5000000 "$2" --json "$log"
    memory "a million $1, -o" 5000000 "$2" "$log" -o "$BENCH_DIR/report"
    rm "$log"
}

long_line() {
    local log=$BENCH_DIR/long-line.log
    {
        head -n 1000 "$STRACE_LOG"
        printf '1000       0.000050 write(3, "'
        head -c 60000000 /dev/zero | tr '\0' x
        printf '", 60000000) = 60000000 <0.020000>\n'
    } >"$log"
    result "a 60 MB line: time over that of 500 MB" "$(ratio "$(best_seconds 3 "$LATREPORT" --json "$log")" \
        "$(best_seconds 3 "$LATREPORT" --json "$STRACE_LOG")")"
    result "a 60 MB line: memory in MB (2^20 bytes)" \
        "$(($(peak_bytes "$LATREPORT" --json "$log") >> 20))" '<=' 64
    rm "$log"
}

tenfold
million files 14000000
million pids 16000000
million addresses 15000000
long_line
