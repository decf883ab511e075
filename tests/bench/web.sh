#!/usr/bin/env bash
# The browser page for about five million calls: what it costs to build, its size, and how quickly
# it opens and answers in Chromium.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/bench/common.sh
source "$here/common.sh"
# shellcheck source=tests/bench/strace-log.sh
source "$here/strace-log.sh"

# reads_log FILES THREADS: five million reads, spread evenly over the files and threads.
reads_log() {
    local path=$BENCH_DIR/web-$1-files.log
    if [ ! -s "$path" ]; then
        awk -v files="$1" -v threads="$2" 'BEGIN {
            srand(1)
            for (i = 0; i < 5000000; i++)
                printf "%d 17000%05d.%06d read(3</d/%d>, \"\", 9) = 9 <0.%06d>\n",
                    100 + int(rand() * threads), i / 10000, i % 10000 * 100, rand() * files,
                    20 * exp(3 * (rand() + rand() - 1))
        }' >"$path.tmp"
        mv "$path.tmp" "$path"
    fi
    echo "$path"
}

# measure LABEL LOG
measure() {
    local page=$BENCH_DIR/web-index.html figures building reading memory opening usual longest
    figures=$("$BUILD/tests/bench/page_time" "$2" "$page")
    read -r building reading memory <<<"$figures"
    result "page, $1: ms to build" "$(ratio "$building" 0.001)"
    result "page, $1: building / reading the log" "$(ratio "$building" "$reading")" '<=' 0.25
    result "page, $1: MB added to peak memory" "$(ratio "$memory" 1000000)"
    result "page, $1: MB of HTML" "$(ratio "$(wc -c <"$page")" 1000000)" '<=' 10
    if ! command -v "${CHROMIUM:-chromium}" >/dev/null ||
        [ ! -d "$here/../../node_modules/playwright-core" ]; then
        echo "page, $1: not opened; that needs Chromium, Node and 'npm ci'"
        return
    fi
    figures=$(node "$here/../browser/speed.js" "$page")
    read -r opening usual longest <<<"$figures"
    result "page, $1: ms to open" "$opening" '<=' 1200
    result "page, $1: ms for the median click" "$usual" '<=' 100
    result "page, $1: ms for the slowest click" "$longest"
}

make -s -C "$BUILD" tests/bench/page_time
measure "real calls" "$STRACE_LOG"
measure "a million files" "$(reads_log 1000000 1)"
measure "100 files x 64 threads" "$(reads_log 100 64)"
