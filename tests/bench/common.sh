# Sourced by every benchmark. `make bench` sets LATREPORT, BUILD (the build folder) and BENCH_DIR,
# where large inputs are made once and kept. A target is a ratio measured within one run.
# shellcheck shell=bash
set -euo pipefail
export LC_ALL=C
: "${LATREPORT:?run this through make bench}" "${BENCH_DIR:?}"
mkdir -p "$BENCH_DIR"

# microseconds FUNCTION: its wall time.
microseconds() {
    local start=${EPOCHREALTIME/./}
    "$1" >/dev/null 2>"$BENCH_DIR/stderr" || { cat "$BENCH_DIR/stderr" >&2; return 1; }
    echo $((${EPOCHREALTIME/./} - start))
}

# race ROUNDS FUNCTION...: sets seconds[FUNCTION] to each one's median wall time. They take turns,
# so that a change in the machine's pace falls on all alike. A run of under two seconds only warms
# up for the next: a virtual machine may first have to get its memory back from the host.
declare -A seconds
race() {
    local rounds=$1 round name took
    local -A times=()
    shift
    for ((round = 0; round < rounds; round++)); do
        for name; do
            took=$(microseconds "$name")
            ((took >= 2000000)) || took=$(microseconds "$name")
            times[$name]+="$took "
        done
    done
    for name; do
        seconds[$name]=$(xargs -n 1 <<<"${times[$name]}" | sort -n |
            awk '{ all[NR] = $1 } END { printf "%.3f", all[int((NR + 1) / 2)] / 1e6 }')
    done
}

# times_as_long A B: of two functions that have raced.
times_as_long() {
    ratio "${seconds[$1]}" "${seconds[$2]}"
}

# peak_bytes COMMAND...: its largest resident size.
peak_bytes() {
    /usr/bin/time -o "$BENCH_DIR/peak" -f %M "$@" >/dev/null 2>&1
    echo $(($(tail -n 1 "$BENCH_DIR/peak") * 1024))
}

# ratio A B
ratio() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f\n", a / b }'
}

# result LABEL VALUE ['>=' or '<=' TARGET]: one line of the outcome.
result() {
    awk -v label="$1" -v value="$2" -v relation="${3:-}" -v target="${4:-}" 'BEGIN {
        met = relation == ">=" ? value + 0 >= target + 0 : value + 0 <= target + 0
        printf "%-62s %10s", label, value
        print relation == "" ? "" : "   target " relation " " target (met ? "" : "   MISSED")
    }'
}
