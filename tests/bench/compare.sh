#!/usr/bin/env bash
# How often `latreport compare` cries wolf, and how often it catches a planted regression: on the
# recordings in $SHARED/runs/runs.tar.zst if that is there, and on fresh ones of compare_workload.c.
# TRIALS is the number of five-against-five draws for each rate; KEEP=1 reuses the fresh recordings.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/bench/common.sh
. "$here/common.sh"
: "${SHARED:=$here/../../../shared}" "${TRIALS:=300}"
work=$BENCH_DIR/compare

# inject VARIANT: the strace option that plants it, if it is one that strace plants. Each delays
# 3% of the calls.
inject() {
    case $1 in
    tailread) echo '--inject=pread64:delay_enter=1400:when=17+33' ;;
    tailfsync) echo '--inject=fsync:delay_enter=10000:when=17+33' ;;
    stallfsync) echo '--inject=fsync:delay_enter=50000:when=17+33' ;;
    esac
}

# record FOLDER: six rounds, each of every regression once, in turns with four unchanged runs.
record() {
    local round variant option unchanged=0 name
    mkdir -p "$1" "$work/scratch"
    "${CC:-cc}" -O2 -o "$work/workload" "$here/compare_workload.c"
    "$work/workload" "$work/scratch" write3x
    for round in 1 2 3 4 5 6; do
        for variant in aa write3x poll3x aa tailread tailfsync aa stallfsync morestat aa newcall; do
            name=$variant-0$round
            [[ $variant != aa ]] || printf -v name aa-%02d $((++unchanged))
            option=$(inject "$variant")
            strace -f -T -r ${option:+"$option"} -o "$1/$name.strace" \
                "$work/workload" "$work/scratch" "$variant"
        done
    done
}

# stretch FOLDER: for each unchanged run, a copy with every latency and gap ten times as long.
stretch() {
    local run
    for run in "$1"/aa-*.strace; do
        awk '{
            $2 = sprintf("%.6f", $2 * 10)
            if ($NF ~ /^<[0-9.]+>$/) $NF = sprintf("<%.6f>", substr($NF, 2) * 10)
            print
        }' "$run" >"$1/tenfold-${run##*/aa-}"
    done
}

# fails OP ARGUMENT...: whether the comparison fails, and if OP is not empty, on that operation.
fails() {
    local op=$1 status=0 json
    shift
    json=$("$LATREPORT" compare --json --threads 1 "$@" 2>"$BENCH_DIR/stderr") || status=$?
    ((status < 2)) || { cat "$BENCH_DIR/stderr" >&2; exit 2; }
    local row="\\[\"($op)\"\\], \"kind\": \"[a-z]+\", \"verdict\": \"regressed\""
    ((status == 1)) && [[ -z $op || $json =~ $row ]]
}

percent() {
    ratio $((100 * $1)) "$2"
}

# one_against_one FOLDER VARIANT OP: the rate over all pairs of an unchanged run and one of VARIANT.
one_against_one() {
    local base new failed=0 pairs=0
    for base in "$1"/aa-*.strace; do
        for new in "$1/$2"-*.strace; do
            [[ $new != "$base" && $new != "$1/tenfold-${base##*/aa-}" ]] || continue
            pairs=$((pairs + 1))
            if fails "$3" "$base" "$new"; then failed=$((failed + 1)); fi
        done
    done
    percent "$failed" "$pairs"
}

# draw OPTION: moves five runs, chosen at random, from `pool` to `arguments`.
draw() {
    local pick
    for _ in 1 2 3 4 5; do
        seed=$(((seed * 1103515245 + 12345) % 2147483648))
        pick=$((seed / 65536 % ${#pool[@]}))
        arguments+=("$1" "${pool[pick]}")
        pool=("${pool[@]:0:pick}" "${pool[@]:pick+1}")
    done
}

# five_against_five FOLDER VARIANT OP
five_against_five() {
    local trial failed=0 seed=1 pool arguments
    for ((trial = 0; trial < TRIALS; trial++)); do
        arguments=()
        pool=("$1"/aa-*.strace)
        draw --base
        [[ $2 == aa ]] || pool=("$1/$2"-*.strace)
        draw --new
        if fails "$3" --interleaved "${arguments[@]}"; then failed=$((failed + 1)); fi
    done
    percent "$failed" "$TRIALS"
}

# rate METHOD FOLDER VARIANT OP [RELATION TARGET]
rate() {
    local value label="$3 caught"
    [[ $3 != aa ]] || label='false alarms'
    value=$("$1" "$2" "$3" "$4")
    result "${2##*/}, ${1//_/ }: $label, %" "$value" "${@:5}"
}

measure() {
    stretch "$1"
    rate one_against_one "$1" aa '' '<=' 0.5
    rate one_against_one "$1" morestat 'newfstatat|stat|statx' '>=' 90
    rate one_against_one "$1" newcall fdatasync '>=' 90
    rate one_against_one "$1" stallfsync fsync '>=' 90
    rate one_against_one "$1" tenfold '' '>=' 95
    rate one_against_one "$1" write3x pwrite64
    rate one_against_one "$1" poll3x 'poll|ppoll'
    rate one_against_one "$1" tailread pread64
    rate one_against_one "$1" tailfsync fsync
    rate five_against_five "$1" aa '' '<=' 1
    rate five_against_five "$1" write3x pwrite64 '>=' 80
    rate five_against_five "$1" poll3x 'poll|ppoll' '>=' 80
    rate five_against_five "$1" tailread pread64 '>=' 80
    rate five_against_five "$1" tailfsync fsync
    rate five_against_five "$1" stallfsync fsync
}

if [[ -f $SHARED/runs/runs.tar.zst ]]; then
    mkdir -p "$work/reference"
    zstd -dc "$SHARED/runs/runs.tar.zst" | tar -x -C "$work/reference"
    measure "$work/reference"
fi
[[ -n ${KEEP:-} && -d $work/fresh ]] || record "$work/fresh"
measure "$work/fresh"
