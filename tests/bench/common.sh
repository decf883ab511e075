# Sourced by every benchmark. `make bench` sets LATREPORT, BUILD (the build folder) and BENCH_DIR,
# where large inputs are made once and kept. A target is a ratio measured within one run.
# shellcheck shell=bash
set -euo pipefail
export LC_ALL=C
: "${LATREPORT:?run this through make bench}" "${BENCH_DIR:?}"
mkdir -p "$BENCH_DIR"

# best_seconds RUNS COMMAND...: the shortest wall time of so many runs.
best_seconds() {
    local runs=$1 best=0 start took
    shift
    while ((runs--)); do
        start=${EPOCHREALTIME/./}
        "$@" >/dev/null 2>"$BENCH_DIR/stderr" || { cat "$BENCH_DIR/stderr" >&2; return 1; }
        took=$((${EPOCHREALTIME/./} - start))
        ((best == 0 || took < best)) && best=$took
    done
    printf '%d.%06d\n' $((best / 1000000)) $((best % 1000000))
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
