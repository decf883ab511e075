#!/usr/bin/env bash
# A million memory samples against perf's own reports. The samples are page faults of
# fixtures/perf/demo.c with synthetic weights.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/bench/common.sh
. "$here/common.sh"
fixtures=$here/../../fixtures/perf
data=$BENCH_DIR/million.perf.data
export DEBUGINFOD_URLS=

if [ ! -s "$data" ]; then
    cc -g -O1 -pthread -o "$BENCH_DIR/perf-demo" "$fixtures/demo.c"
    if ! perf record -q -N -d -W -e page-faults:u -c 1 -m 1024 -o "$data.new" \
        "$BENCH_DIR/perf-demo" "${PERF_ROUNDS:-23000}"; then
        echo "perf: skipped, since perf cannot record here"
        exit 0
    fi
    python3 "$fixtures/weigh.py" --loads "$data.new" >/dev/null
    mv "$data.new" "$data"
fi

perf_report() {
    perf report -i "$data" --mem-mode --stdio --sort "$1"
}

samples=$("$LATREPORT" --json "$data" 2>/dev/null | jq .totals.work.count)
result "perf: samples" "$samples"
perf_by_function() { perf_report mem,sym; }
perf_by_line() { perf_report srcline; }
by_function() { "$LATREPORT" "$data" --by function; }
by_line() { "$LATREPORT" "$data" --by line; }
race 7 perf_by_function by_function
race 1 perf_by_line by_line
result "perf: --by function, times faster than perf --sort mem,sym" \
    "$(times_as_long perf_by_function by_function)" '>=' 3
result "perf: --by line, times faster than perf --sort srcline" \
    "$(times_as_long perf_by_line by_line)" '>=' 30
result "perf: peak memory, MB" "$(ratio "$(peak_bytes "$LATREPORT" "$data")" 1000000)"
