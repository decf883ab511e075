# Sourced after common.sh. Sets STRACE_LOG to a log of 500 MB, made of real recordings repeated.
# They use -r, whose deltas stay true when logs are joined.
# shellcheck shell=bash
STRACE_LOG=$BENCH_DIR/strace-500MB.log

record_programs() (
    source=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
    mkdir -p "$BENCH_DIR/recording"
    cd "$BENCH_DIR/recording" || exit
    record() { strace -f -T -r -o part.log "$@" >/dev/null && cat part.log; }
    record cc -O1 -D_GNU_SOURCE -pthread -o workload "$source/fixtures/strace/workload.c"
    record ./workload 5000
    record tar -cf headers.tar -C /usr include
    record sh -c 'find /usr/share/doc -type f | sort | head -n 2000 | xargs cksum'
    record grep -rc include /usr/include/linux
    rm headers.tar
)

if [ ! -s "$STRACE_LOG" ]; then
    record_programs >"$BENCH_DIR/recordings.log"
    bytes=$(wc -c <"$BENCH_DIR/recordings.log")
    for ((made = 0; made < 500000000; made += bytes)); do
        cat "$BENCH_DIR/recordings.log"
    done >"$STRACE_LOG.part"
    mv "$STRACE_LOG.part" "$STRACE_LOG"
fi
