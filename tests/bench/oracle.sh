#!/usr/bin/env bash
# A 500 MB 10046 trace, against a mawk script that only counts and sums per event.
# shellcheck source=tests/bench/common.sh
source "$(dirname "$0")/common.sh"

megabytes=${ORACLE_BENCH_MB:-500}
trace=$BENCH_DIR/oracle-$megabytes.trc

# Synthetic: a client runs 200 statements through 20 cursors, with 1 to 40 reads in each fetch.
make_trace() {
    mawk -v limit=$((megabytes * 1000000)) '
    function put(line) { print line; bytes += length(line) + 1 }
    function wait(event, ela, parameters) {
        tim += ela + 20
        put(sprintf("WAIT #%s: nam=\047%s\047 ela= %d %s tim=%.0f", cursor, event, ela, parameters, tim))
    }
    function call(name, start, reads) {
        tim += 30
        put(sprintf("%s #%s:c=%d,e=%d,p=%d,cr=%d,cu=0,mis=0,r=%d,dep=0,og=1,plh=1497866750,tim=%.0f",
            name, cursor, 25 + reads * 15, tim - start, reads, reads * 3, reads, tim))
    }
    BEGIN {
        srand(1)
        tim = 1714557600000000
        print "*** SESSION ID:(12.345) 2024-05-01 10:00:00.000"
        while (bytes < limit) {
            statement = int(rand() * 200)
            cursor = sprintf("1401098067%05d", statement % 20 * 8)
            text = "select total from orders_" statement " where customer = :1"
            put("=====================")
            put(sprintf("PARSING IN CURSOR #%s len=%d dep=0 uid=5 oct=3 lid=5 tim=%.0f hv=%d ad=\0477f10\047 sqlid=\047%013d\047",
                cursor, length(text), tim, statement, statement))
            put(text "\nEND OF STMT")
            call("PARSE", tim, 0)
            for (runs = 1 + int(rand() * 5); runs > 0; runs--) {
                call("EXEC", tim, 0)
                start = tim
                wait("SQL*Net message to client", 2, "driver id=1650815232 #bytes=1 p3=0 obj#=-1")
                reads = 1 + int(rand() * 40)
                for (i = 0; i < reads; i++)
                    wait(rand() < 0.9 ? "db file sequential read" : "db file scattered read",
                        100 * exp(5 * rand() * rand()),
                        sprintf("file#=%d block#=%d blocks=1 obj#=%d", 4 + statement % 8,
                            rand() * 30000000, 82000 + statement * 2 + (rand() < 0.3)))
                call("FETCH", start, reads)
                wait("SQL*Net message from client", 200 + rand() * 900,
                    "driver id=1650815232 #bytes=1 p3=0 obj#=-1")
            }
            put(sprintf("CLOSE #%s:c=5,e=5,dep=0,type=1,tim=%.0f", cursor, tim += 10))
        }
    }'
}

baseline() {
    mawk -F "'" '/^WAIT/ { split($3, words, " "); count[$2]++; sum[$2] += words[2] }
        END { for (event in count) printf "%d %.0f000 %s\n", count[event], sum[event], event }' "$trace"
}

[ -s "$trace" ] || { make_trace >"$trace.part" && mv "$trace.part" "$trace"; }

diff <(baseline | sort) <("$LATREPORT" --json "$trace" |
    jq -r '.groups[] | select(.kind != "call") | "\(.count) \(.sum) \(.key[0])"' | sort)

json() { "$LATREPORT" --json "$trace"; }
text() { "$LATREPORT" "$trace"; }
race 7 baseline json text
result "oracle: mawk time / --json time, $megabytes MB trace" "$(times_as_long baseline json)" '>=' 5
result "oracle: mawk time / text summary time" "$(times_as_long baseline text)"
result "oracle: peak bytes per wait or call" \
    "$(ratio "$(peak_bytes "$LATREPORT" --json "$trace")" "$(grep -c 'tim=[0-9]*$' "$trace")")"
