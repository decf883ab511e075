#!/usr/bin/env bats
load common

ORACLE=$FIXTURES/oracle
READ='db file sequential read'

# event NAME FILTER ARGUMENT...
event() {
    local name=$1 filter=$2
    shift 2
    json ".groups[] | select(.key == [\"$name\"]) | $filter" "$@"
}

# hour N: the 11g report, moved to the hour from N o'clock.
hour() {
    sed "/Begin Snap/s/41 \(.*\) 10:/$1 \1 $1:/; /End Snap/s/42 \(.*\) 11:/$(($1 + 1)) \1 $(($1 + 1)):/" \
        "$ORACLE/awr_11g.txt"
}

@test "counts and times come from the wait tables where they match the histogram" {
    same "$(event "$READ" '[.count, .sum, .bounds.p50]' "$ORACLE/awr_11g.txt")" \
        '[774412,2323000000000,[2000000,4000000]]'
    # 120 waits in the table, 100 in the histogram: the sum rests on the buckets.
    same "$(event 'control file sequential read' '[.count, .sum]' "$ORACLE/awr_11g.txt")" '[100,75000000]'
}

@test "a total that rounding leaves open is marked" {
    # Printed as 2 s and 2 ms, 1,000 waits took 1.5 to 2.5 s.
    contains "$(latreport "$ORACLE/awr_11g.txt" --where 'op=log file sync')" '~2.00 s'
    lacks "$(latreport "$ORACLE/awr_11g.txt" --where "op=$READ")" '~38.7 min'
}

@test "a slow bucket keeps its time when most waits are far below their bucket's midpoint" {
    # 1,000 waits take 0.3 s in all, and the two slowest take 64 to 128 ms each.
    sed -e '/^log file sync  *1,000/s/2         2/0       0.3/' \
        -e '/^log file sync  *1000/s/10.0  60.0  29.0/99.0            /' "$ORACLE/awr_11g.txt" >fast.txt
    same "$(event 'log file sync' '[.count, .sum]' fast.txt)" '[1000,300000000]'
    same "$(event 'log file sync' '[.count, .mean >= 64e6 and .mean < 128e6]' fast.txt --min 32ms)" \
        '[2,true]'
}

@test "the tail survives, though every cell of it is printed .0" {
    same "$(event "$READ" .count "$ORACLE/awr_11g.txt" --min 32ms)" 123
    same "$(event "$READ" .count "$ORACLE/awr_11g.txt" --min 8s)" 3
    same "$(event 'cell single block physical read' .count "$ORACLE/awr_19c.txt" --min 32ms)" 474
    same "$(event 'log file sync' .count "$ORACLE/awr_rac_global.html" --min 32ms)" 19
}

@test "text and HTML twins agree" {
    same "$(json .groups "$ORACLE/awr_11g.txt")" "$(json .groups "$ORACLE/awr_11g.html")"
    same "$(json '[.warnings, .span_ns]' "$ORACLE/awr_11g.html")" '[[],3600000000000]'
}

@test "from 12.2 a millisecond is 1024 microseconds, and clipped labels are understood" {
    same "$(event 'log file sync' '[.count, .sum, .bounds.p50]' "$ORACLE/awr_19c.txt")" \
        '[2000,2340000000,[1024000,2048000]]'
    same "$(event 'cell single block physical read' .count "$ORACLE/awr_19c.txt" --max 64us)" 7
}

@test "events whose clipped names collide are pooled with a warning" {
    same "$(event 'recovery area: computing' .count "$ORACLE/awr_19c.txt")" 40
    contains "$(json .warnings "$ORACLE/awr_19c.txt")" 'counted together'
}

@test "the report says which events are idle" {
    same "$(event 'made-up background nap' .kind "$ORACLE/awr_11g.txt")" idle
    same "$(event 'made-up client nap' '[.kind, .mean]' "$ORACLE/awr_rac_global.html")" '["idle",8750000000]'
    same "$(event 'SQL*Net message to client' .kind "$ORACLE/statspack.txt")" work
}

@test "Statspack's three wait tables count once" {
    same "$(event "$READ" '[.count, .sum, .bounds.p99]' "$ORACLE/statspack.txt")" \
        '[17900,54000000000,[32000000,1024000000]]'
}

@test "a report without histograms has means and says it has no percentiles" {
    same "$(event "$READ" '[.count, .mean, .p50]' "$ORACLE/awr_10g.txt")" '[20000,6500000,null]'
    same "$(event 'log file parallel write' .count "$ORACLE/awr_10g.txt")" 1000
    contains "$(json .warnings "$ORACLE/awr_10g.txt")" 'no percentiles'
}

@test "decimal commas and foreign months read the same" {
    for file in awr_11g.txt awr_11g.html awr_19c.txt; do
        sed 'y/.,/,./; s/-Mar-/-Mär-/; s/-Oct-/-Okt-/' "$ORACLE/$file" >"$file"
        same "$(json '[.groups, .span_ns]' "$file")" "$(json '[.groups, .span_ns]' "$ORACLE/$file")"
    done
}

@test "a folder is a series: gaps stay empty, and an interval counts once" {
    mkdir series
    hour 10 >series/a.txt
    hour 11 >series/b.txt
    hour 14 >series/c.txt
    hour 14 >series/c_again.txt
    hour 14 | sed 's/demo1/demo2/' >series/other_instance.txt
    same "$(event 'log file sync' .count series)" 4000
    same "$(event demo2 .count series --by instance --where 'op=log file sync')" 1000
    same "$(json .span_ns series)" 18000000000000
    contains "$(json .warnings series)" 'counted once'
    latreport series -o report >/dev/null 2>&1
    same "$(tail -n +2 report/heatmap.csv | cut -d, -f1 | sort -u | wc -l)" 3
    cat series/[abc].txt >joined.txt
    same "$(event 'log file sync' .count joined.txt)" 3000
}

@test "a global report and an instance's own are not added" {
    same "$(event 'log file sync' .count "$ORACLE/awr_rac_global.html" "$ORACLE/awr_11g.txt")" 1014000
}

@test "a cut report warns, and a Compare Period report is refused" {
    head -n 40 "$ORACLE/awr_11g.txt" >cut.txt
    contains "$(json .warnings cut.txt)" 'End of Report'
    sed 's/report for/COMPARE PERIOD REPORT/' "$ORACLE/awr_11g.txt" >compare.txt
    refused 'latreport compare' compare.txt
}

@test "HTML loads no entity, and may not nest without end" {
    echo leaked >private.txt
    { echo '<!DOCTYPE html [<!ENTITY x SYSTEM "private.txt">]>' &&
        sed 's/log file sync/\&x;/' "$ORACLE/awr_11g.html"; } >entity.html
    same "$(event '&x;' .count entity.html)" 1000
    { head -n 5 "$ORACLE/awr_11g.html" && printf '<div>%.0s' {1..300}; } >deep.html
    refused '256 levels' deep.html
}

@test "an export is differenced, across a restart" {
    file=$ORACLE/event_histogram.csv
    # 42 in the first interval, 570 since the restart, 11 in the last.
    same "$(event 'log file sync' .count "$file")" 623
    same "$(event 'log file sync' .count "$file" --from 11:30:00 --to 12:00:00)" 570
    same "$(event 'log file sync' .count "$file" --min 2s)" 1
    same "$(event 'made-up nap, long' .kind "$file")" idle
    same "$(json .span_ns "$file")" 10800000000000
    { head -n 1 "$file" && tail -n +2 "$file" | sort -r; } | sed 's/, long//' | tr , ';' >shuffled.csv
    same "$(event 'log file sync' .count shuffled.csv)" 623
    cp "$file" again.csv
    same "$(event 'log file sync' .count "$file" again.csv)" 623
}

@test "an export by wait class keeps the idle class apart" {
    sed -E 's/EVENT_NAME,//; s/"(log file sync|made-up nap, long)",//' "$ORACLE/event_histogram.csv" >classes.csv
    same "$(json '[.groups[] | .key + [.kind, .count]] | sort' classes.csv)" '[["Commit","work",623],["Idle","idle",50]]'
}

@test "an export from a spreadsheet: empty rows, and dates with blanks" {
    sed -E 's/2021-03-0([12])/\1 Mar 2021/g; 3a,,,,,,,,' "$ORACLE/event_histogram.csv" >sheet.csv
    same "$(json '[.totals.work.count, .span_ns]' sheet.csv --strict)" '[623,10800000000000]'
}

@test "a report and an export of one interval count once, in either order" {
    local report=$ORACLE/awr_11g.txt
    sed -E 's/^(1234567890,1,)/\14/' "$ORACLE/event_histogram.csv" >export.csv
    # The report has 1000 waits from 10 to 11; the export has 42 then, and 581 later.
    same "$(event 'log file sync' .count "$report" export.csv)" 1581
    contains "$(json .warnings "$report" export.csv)" 'the waits of 1 interval that'
    same "$(event 'log file sync' .count export.csv "$report")" 623
    contains "$(json .warnings export.csv "$report")" 'overlaps that of export.csv'
    sed 's/^1234567890,1,/1234567890,2,/' export.csv >other_instance.csv
    sed 's/^1234567890,/7,/' export.csv >other_database.csv
    same "$(event 'log file sync' .count "$report" other_*.csv)" $((1000 + 2 * 623))
}

@test "exports that overlap count each event once" {
    grep -v 'made-up' "$ORACLE/event_histogram.csv" >commits.csv
    grep -v 'log file sync' "$ORACLE/event_histogram.csv" >naps.csv
    local wanted
    wanted=$(json .groups "$ORACLE/event_histogram.csv")
    same "$(json .groups naps.csv "$ORACLE/event_histogram.csv")" "$wanted"
    same "$(json .groups commits.csv naps.csv "$ORACLE/event_histogram.csv")" "$wanted"
    # Out of order, the hours from 11 to 12 lie inside an interval that is counted already.
    for hour in 10 11 12 13; do
        printf '%s\n' SAMPLE_TIME,EVENT,WAIT_TIME_MILLI,WAIT_COUNT \
            "2021-03-02 $hour:00:00,a,4,${hour}00" >"$hour.csv"
    done
    same "$(event a .count 10.csv 13.csv 11.csv 12.csv)" 300
}

@test "an event that the file before lacks does not count from zero" {
    local head=SAMPLE_TIME,EVENT,WAIT_TIME_MILLI,WAIT_COUNT
    printf '%s\n' $head '2021-03-02 10:00:00,a,4,100' '2021-03-02 11:00:00,a,4,110' >a.csv
    printf '%s\n' $head '2021-03-03 10:00:00,b,4,9000' '2021-03-03 11:00:00,b,4,9007' >b.csv
    same "$(json '[.groups[].count]' a.csv b.csv)" '[10,7]'
    contains "$(json .warnings a.csv b.csv)" 'only a baseline'
}

@test "a falling count is a restart, and never a negative" {
    printf '%s\n' SNAP_ID,EVENT_NAME,WAIT_TIME_MILLI,WAIT_COUNT 1,a,1,100 1,a,2,5 2,a,1,110 2,a,2,5 \
        3,a,1,7 3,a,2,6 >falls.csv
    same "$(event a .count falls.csv)" 23
    same "$(json .span_ns falls.csv --interval 60s)" 120000000000
}

@test "a row that vanishes from an export without a restart gets a warning" {
    sed '2s/log file sync/log file sink/' "$ORACLE/event_histogram.csv" >edited.csv
    contains "$(json .warnings edited.csv)" "lacks rows that the one before it has"
    lacks "$(json .warnings "$ORACLE/event_histogram.csv")" "lacks rows"
}

@test "spools are read, wrapped or folded" {
    same "$(event "$READ" '[.count, .bounds.p50]' "$ORACLE/event_histogram.lst")" '[1000,[256000,512000]]'
    same "$(json '[.span_ns, .warnings]' "$ORACLE/event_histogram.lst")" '[3600000000000,[]]'
    file=$ORACLE/v_event_histogram_micro.lst
    same "$(json '[.totals.work.count, .totals.idle.count]' "$file")" '[12000000500,40]'
    contains "$(json .warnings "$file")" 'one snapshot only'
}

@test "snapshots in files of their own are differenced too" {
    mkdir snapshots
    for hour in 10 11 12; do
        printf '%s\n' SAMPLE_TIME,EVENT,WAIT_TIME_MILLI,WAIT_COUNT \
            "2021-03-02 $hour:00:00,a,4,${hour}00" >"snapshots/$hour.csv"
    done
    same "$(json '[.totals.work.count, .span_ns]' snapshots)" '[200,7200000000000]'
}

@test "counts that are differenced already stay as they are" {
    same "$(json '[.totals.work.count, .span_ns]' "$ORACLE/awr_miner.out")" '[55,5400000000000]'
    printf '%s\n' SNAP_ID,EVENT_NAME,WAIT_TIME_MILLI,WAIT_COUNT 1,a,1,9 2,a,1,8 3,a,1,7 4,a,1,6 >deltas.csv
    same "$(event a .count deltas.csv)" 30
}

@test "a row lost from the baseline does not become an interval's waits" {
    printf '%s\n' 'Snap Id,Event Name,Wait Time Milli,Wait Count' 1,a,1,100 1,a,2,#### 2,a,1,110 \
        2,a,2,9000 3,a,1,110 3,a,2,9001 >holed.csv
    same "$(json '[.totals.work.count, .inputs[0].skipped_lines]' holed.csv)" '[11,1]'
}

@test "an open bucket takes the wait tables' mean when the counts differ, also after save" {
    sed '/^made-up.*100\.0$/s/ 60 / 50 /' "$ORACLE/awr_11g.txt" >fewer.txt
    latreport save fewer.txt -o fewer.latr
    for input in fewer.txt fewer.latr; do
        same "$(event 'made-up background nap' '[.count, .mean]' "$input")" '[50,60000000000]'
    done
    contains "$(latreport fewer.txt --where 'op=made-up*')" '~60.0 s'
}
