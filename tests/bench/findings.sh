#!/bin/bash
# Findings: how often planted faults are found and false ones claimed, and what the search costs.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

make -s -C "$BUILD" tests/bench/findings_rates
# The detectors' thresholds were chosen on seeds below 20,000.
"$BUILD/tests/bench/findings_rates" "${FINDINGS_TRIALS:-150}" 20000 |
    while IFS=$'\t' read -r label percent relation target; do
        result "findings: $label" "$percent" "$relation" "$target"
    done

# Five million calls of eight threads on a hundred files, one of them slow, with a stall.
log=$BENCH_DIR/findings.log
if [ ! -s "$log" ]; then
    awk 'BEGIN {
        srand(1)
        split("read write pread64 fstat lseek futex", ops)
        for (i = 0; i < 5000000; i++) {
            op = 1 + int(rand() * rand() * 6)
            file = int(rand() * 100)
            latency = 0.000008 * op / (0.001 + rand()) ^ 0.5
            if (file == 7 && op == 1) latency *= 30
            if (i >= 3000000 && i < 3002000) latency *= 200
            if (op == 6) call = "futex(0x7f3a5c0012e0, FUTEX_WAIT_PRIVATE, 0, NULL) = 0"
            else call = sprintf("%s(%d</srv/data/table-%d>, \"%s\"..., 4096) = %s", ops[op], 3 + file,
                file, "aaaaaaaaaaaaaaaaaaaaaaaa", i % 50 ? 4096 : "-1 EAGAIN (Resource temporarily unavailable)")
            printf "%d %.6f %s <%.6f>\n", 4100 + i % 8, 1700000000 + now, call, latency
            now += latency + 0.00001
        }
    }' >"$log.part"
    mv "$log.part" "$log"
fi

with() { "$LATREPORT" --json "$log"; }
without() { "$LATREPORT" --json --no-findings "$log"; }
race 15 with without
result "findings: time of --json with them / without, 5 million calls" \
    "$(times_as_long with without)" '<=' 1.25
