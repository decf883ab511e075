#!/usr/bin/env bash
# Speed and memory on a 500 MB strace log, against mawk, wc and zstd.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/bench/strace-log.sh
. "$(dirname "$0")/strace-log.sh"

# The script that people write: a count and a sum for each call, and nothing else.
count_and_sum() {
    mawk '$NF ~ /^<[0-9.]+>$/ {
        name = $3 == "<..." ? $4 : substr($3, 1, index($3, "(") - 1)
        count[name]++
        sum[name] += substr($NF, 2, length($NF) - 2)
    }
    END { for (name in count) print name, count[name], sum[name] }' "$STRACE_LOG"
}

calls=$("$LATREPORT" --json "$STRACE_LOG" 2>/dev/null | jq '[.totals[].count] | add')
[ "$calls" = "$(count_and_sum | awk '{ total += $2 } END { print total }')" ] ||
    { echo "latreport and mawk count differently" >&2; exit 1; }
[ -s "$STRACE_LOG.zst" ] || zstd -q "$STRACE_LOG"

awk_time=$(best_seconds 3 count_and_sum)
wc_time=$(best_seconds 5 wc -l "$STRACE_LOG")
json_time=$(best_seconds 9 "$LATREPORT" --json "$STRACE_LOG")
text_time=$(best_seconds 5 "$LATREPORT" "$STRACE_LOG")
folder_time=$(best_seconds 5 "$LATREPORT" "$STRACE_LOG" -o "$BENCH_DIR/report")
unzstd_time=$(best_seconds 3 zstd -dc "$STRACE_LOG.zst")
packed_time=$(best_seconds 3 "$LATREPORT" --json "$STRACE_LOG.zst")
small_time=$(best_seconds 5 "$LATREPORT" "$(dirname "$0")/../../fixtures/strace/server.log" \
    -o "$BENCH_DIR/report")

echo "$(($(wc -c <"$STRACE_LOG") / 1000000)) MB, $calls calls; seconds: mawk $awk_time, wc -l $wc_time,"
echo "--json $json_time, text $text_time, -o $folder_time, zstd -dc $unzstd_time, --json from zstd $packed_time"
result "--json, times faster than mawk" "$(ratio "$awk_time" "$json_time")" '>=' 15
result "report folder, times faster than mawk" "$(ratio "$awk_time" "$folder_time")" '>=' 6
result "--json, times the time of wc -l (3 is the aim)" "$(ratio "$json_time" "$wc_time")"
result "--json from zstd, over plain --json plus zstd -dc" \
    "$(ratio "$packed_time" "$(awk "BEGIN { print $json_time + $unzstd_time }")")" '<=' 1
allowed=$((24 * calls + 64000000))
result "--json memory, over 24 bytes a call plus 64 MB" \
    "$(ratio "$(peak_bytes "$LATREPORT" --json "$STRACE_LOG")" "$allowed")" '<=' 1
result "report folder memory, likewise" \
    "$(ratio "$(peak_bytes "$LATREPORT" "$STRACE_LOG" -o "$BENCH_DIR/report")" "$allowed")" '<=' 1
result "a small trace's report folder, seconds" "$small_time"
