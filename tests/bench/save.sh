#!/usr/bin/env bash
# The size of a .latr file against its strace log under zstd -19, and its load time against the log's.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/bench/common.sh
. "$here/common.sh"
: "${SHARED:=$here/../../../shared}"
work=$BENCH_DIR/save
mkdir -p "$work/scratch"

# size_ratio LOG
size_ratio() {
    "$LATREPORT" save "$1" -o "$work/one.latr" 2>"$BENCH_DIR/stderr"
    ratio "$(wc -c <"$work/one.latr")" "$(zstd -19 -c "$1" | wc -c)"
}

# record NAME STRACE_ARGUMENT...
record() {
    local log=$work/$1.strace value
    if [[ ! -f $log ]]; then
        strace -f -T -o "$log.part" "${@:2}" >/dev/null
        mv "$log.part" "$log"
    fi
    value=$(size_ratio "$log")
    result "$1: .latr / zstd -19 of the log" "$value" '<=' 0.5
}

"${CC:-cc}" -O2 -o "$work/workload" "$here/compare_workload.c"
record workload -r "$work/workload" "$work/scratch" aa
record compiler -tt "${CC:-cc}" -O2 -o "$work/scratch/program" "$here/compare_workload.c"
record tar -ttt -y sh -c 'tar -cf - -C /usr include | cksum'
record nanoseconds --timestamps=unix,ns --syscall-times=ns "$work/workload" "$work/scratch" aa
record long -ttt sh -c 'dd if=/dev/zero bs=512 count=25000 status=none | dd bs=512 status=none'

if [[ -f $SHARED/runs/runs.tar.zst ]]; then
    mkdir -p "$work/reference"
    zstd -dc "$SHARED/runs/runs.tar.zst" | tar -x -C "$work/reference"
    largest=$(for log in "$work"/reference/*.strace; do size_ratio "$log"; done | sort -n | tail -n 1)
    result "reference runs, the largest: .latr / zstd -19 of the log" "$largest" '<=' 0.5
fi

# The same log many times over stands for a large one, with nothing for zstd to find between copies.
logs=()
for copy in 1 2 3 4 5 6 7 8 9 10; do
    cp --remove-destination "$work/long.strace" "$work/copy-$copy.log"
    logs+=("$work/copy-$copy.log")
done
"$LATREPORT" save "${logs[@]}" -o "$work/large.latr"
# A selection that is quick to report, so that the time is that of reading.
parse() { "$LATREPORT" slow --min 100s "${logs[@]}"; }
load() { "$LATREPORT" slow --min 100s "$work/large.latr"; }
race 9 parse load
result "time to parse the log / time to load the .latr" "$(times_as_long parse load)" '>=' 1
