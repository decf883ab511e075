#!/usr/bin/env bats
# Any CSV or TSV.
load common

REQUESTS=$FIXTURES/table/requests.csv
TOTAL='[.totals.work.count, .totals.work.sum, .span_ns]'

# table LINE...: writes t.csv.
table() {
    printf '%s\n' "$@" >t.csv
}

@test "columns are found from the header, and the others become dimensions" {
    same "$(json "$TOTAL" "$REQUESTS")" '[5,1251375000,3484500000]'
    same "$(json '[.groups[] | .key + [.count]]' "$REQUESTS" --by 'status code')" '[["500",1],["200",4]]'
    same "$(json '[.groups[].key[0]]' "$REQUESTS" --by path --where op=read)" '["say \"hi\"","/a b","/c"]'
    same "$(json .warnings "$REQUESTS")" '[]'
}

@test "a spreadsheet's file gives the same result as a clean one" {
    printf '%s\r\n' 'Latency report;;;' 'Exported;13.05.2024;;' ';;;' 'TIME;Op;Latency (MS);Bytes' \
        '13.05.2024 09:15:02,25;read;1,25;4.096' '13.05.2024 09:15:02,5;Write;1.234,5;1.048.576' ';;;' \
        '13.05.2024 09:15:03;read;0,125;512' '13.05.2024 09:15:04;READ;12;65.536' \
        '13.05.2024 09:15:04,75;write;3,5;4.096' | iconv -t UTF-16 >t.csv
    same "$(json '[.groups, .span_ns, .warnings]' t.csv)" "$(json '[.groups, .span_ns, .warnings]' "$REQUESTS")"
}

@test "separators: tabs, bars and blanks" {
    local separator
    for separator in '\t' '|' '  '; do
        printf 'time_s,name,duration_us\n1,a,10\n3,b,20\n' | sed "s/,/$separator/g" >t.csv
        same "$(json "$TOTAL" t.csv)" '[2,30000,2000010000]'
    done
}

@test "units: in a row of their own, in the cells, or unknown" {
    table time,latency s,us 1,10 2,20
    same "$(json "$TOTAL" t.csv --strict)" '[2,30000,1000010000]'
    table op,latency 'a,1.5 ms' b,250us
    same "$(json "$TOTAL" t.csv)" '[2,1750000,null]'
    table op,latency a,15 b,25
    same "$(json '[.unit, .totals.work.sum]' t.csv)" '["unknown",40]'
    table op,latency a,15 b,2.5
    refused "t.csv:3: \"latency\" has fractions but names no unit; give it with --unit" t.csv
    same "$(json .totals.work.sum t.csv --unit ms)" 17500000
}

@test "times: epoch in any unit, zones, starts, midnight, a date of its own" {
    local zeros
    for zeros in '' 000 000000 000000000; do
        table ts,latency_ms "1715591702$zeros,0" "1715591712$zeros,0"
        same "$(json '[.span_ns, .warnings]' t.csv)" '[10000000000,[]]'
    done
    table time,latency_ms 2024-05-13T09:00:00Z,0 2024-05-13T11:00:01+02:00,0
    same "$(json .span_ns t.csv)" 1000000000
    table time,latency_ms 2024-05-13T09:00:00.5+02:00,0 2024-05-13T09:00:01.123456789+02:00,0 2024-05-13T09:00:02+01:00,0
    same "$(latreport export t.csv | cut -d, -f1 | xargs)" "end_ns 1715583600500000000 1715583601123456789 1715587202000000000"
    table start_s,latency_s 1,1 2,5
    same "$(json .span_ns t.csv)" 6000000000
    same "$(json .span_ns t.csv --time-is end)" 5000000000
    table time,latency_ms 23:59:59,0 00:00:01,0
    same "$(json .span_ns t.csv)" 2000000000
    table date,time,latency_ms 2024-05-13,09:00:00,0 2024-05-15,09:00:00,0
    same "$(json .span_ns t.csv)" 172800000000000
}

@test "a time that goes up and down is the latency, if there is no other" {
    table op,time_ms a,5 b,3 c,4
    same "$(json "$TOTAL" t.csv)" '[3,12000000,null]'
    contains "$(json .warnings t.csv)" --latency-column
}

@test "a table with nothing usable is refused" {
    table time_s,latency_ms 1,1,5 2,2,5
    refused "quote values that hold the separator" t.csv
    table time_s,latency_ms 1, 2,
    refused "no row has a latency" t.csv
}

@test "with a start and an end, the latency is their difference" {
    table op,start,end 'a,2024-05-13 09:00:00.5,2024-05-13 09:00:02' 'b,2024-05-13 09:00:03,2024-05-13 09:00:03.25'
    same "$(json "$TOTAL" t.csv)" '[2,1750000000,2750000000]'
}

@test "what is ambiguous is refused with the option that settles it" {
    table read_latency_ms,write_latency_ms 1,2
    refused --latency-column t.csv
    same "$(json .totals.work.sum t.csv --latency-column WRITE_LATENCY)" 2000000
    table op,latency_us 'a,"1,234"' b,5
    refused "--decimal" t.csv
    same "$(json .totals.work.sum t.csv --decimal point)" 1239000
    same "$(json .totals.work.sum t.csv --decimal comma)" 6234
    table time,latency_ms '01/02/2024 09:00,0' '01/03/2024 09:00,0'
    refused "--dates dmy" t.csv
    same "$(json .span_ns t.csv --dates mdy)" 86400000000000
    table time,latency_ms 45413.3854398148,0 45413.3854513889,0
    refused "--dates serial" t.csv
    same "$(json .span_ns t.csv --dates serial)" 1000000000
    table time,latency_ms 1,1 2,1
    contains "$(json .warnings t.csv)" --time-unit
}

@test "a table that names no latency needs --latency-column" {
    table city,lat,lon,n a,48.1,11.5,7 b,52.5,13.4,9
    refused '--latency-column with one of "city", "lat", "lon", "n"' t.csv
    refused 'no column "x"' t.csv --latency-column x
    table a,1,70 b,2,90
    same "$(json "$TOTAL" t.csv --latency-column 3 --time-column 2 --unit ms --time-unit s)" '[2,160000000,1070000000]'
}

@test "bad rows are counted, and missing latencies are not" {
    table time_s,op,latency_ms 1,a,1 2,a,oops 3,a,-1 4,a 5,a,1,5 6,a, 7,a,NaN time_s,op,latency_ms 8,a,2
    same "$(json '[.totals.work.count, .inputs[0].skipped_lines]' t.csv)" '[2,4]'
    refused "t.csv:3:" t.csv --strict
    table op,latency_ms a,1 b,2 Total,3
    same "$(json '[.totals.work.sum, .inputs[0].skipped_lines]' t.csv)" '[3000000,1]'
    table op,latency_ms,n a,1,5 op,n,latency_ms a,5,1
    refused "t.csv:3: a second table" t.csv
}

@test "a field may hold line ends, and a stray quote costs one row" {
    table latency_ms,note '1,"two' '5,lines"' '2,"stray' 3,plain '4,"quoted"'
    same "$(json '[.totals.work.sum, .inputs[0].skipped_lines]' t.csv)" '[8000000,1]'
    same "$(json '.groups[0].count' t.csv --where 'note=two?5,lines')" 1
}

@test "kind and errno columns mean what they do elsewhere" {
    table kind,errno,latency_ms idle,0,1 GET,EIO,2 work,,4
    same "$(json '[.totals.idle.sum, .totals.idle.errors, .totals.work.sum, .totals.work.errors]' t.csv)" '[1000000,0,6000000,1]'
}

@test "stage columns nest as their titles say" {
    table latency_ms,stage_db_ms,stage_db.lock_us,beside_queue_ms 10,6,500,1
    same "$(json '[.stages[] | [.name, .inside, .sum]]' t.csv)" '[["db",null,6000000],["lock","db",500000],["queue",null,1000000]]'
}

@test "a large file equals awk, at any thread count and through a pipe" {
    awk 'BEGIN { srand(1); print "time_ms,op,latency_us,note"
        for (i = 0; i < 150000; i++)
            printf "%d,op%d,%d,%s\n", i, i % 3, rand() * 1e5, i % 7 ? "n" i : "\"a\n1,b,2,c\"" }' >t.csv
    same "$(json '"\(.totals.work.count) \(.totals.work.sum)"' t.csv --strict)" \
        "$(awk -F, '$2 ~ /^op[0-9]/ { n++; sum += $3 } END { printf "%d %.0f", n, sum * 1000 }' t.csv)"
    same "$(latreport export - --threads 1 <t.csv | cksum)" "$(gzip -1 <t.csv | latreport export - --threads 4 | cksum)"
}

@test "rows without quotes take a short way, with the same result" {
    awk 'BEGIN {
        srand(7)
        split("5|5.5|0.125|12345678.123456| 7.250 |1e2|n/a|-1.000|x.500|1.5.00|.500|3.|+2.000||2 ms", odd, "|")
        print "time_s,op,bytes,latency_ms,file"
        for (i = 0; i < 9000; i++) {
            latency = i > 1200 && rand() < 0.1 ? odd[1 + int(rand() * 15)] : sprintf("%.3f", rand() * 50)
            bytes = i > 1200 && rand() < 0.1 ? odd[1 + int(rand() * 15)] : int(rand() * 99999)
            printf "%." (i % 97 ? 6 : i % 10) "f,op%d,%s,%s,%s%s\n", i / 7, rand() * 3, bytes, latency,
                substr("a-file-name-of-some-length-or-other", 1, rand() * 36), i % 50 ? "" : "\r"
        }
    }' >plain.csv
    sed 's/,\(op.\),/,"\1",/' plain.csv >quoted.csv
    latreport export - <plain.csv >plain.rows 2>plain.stderr
    latreport export - <quoted.csv >quoted.rows 2>quoted.stderr
    [ "$(wc -l <plain.rows)" -gt 8000 ]
    cmp plain.rows quoted.rows
    cmp plain.stderr quoted.stderr
}

@test "durations in several parts, as Go and pandas write them" {
    table 'op,duration' 'a,250µs' 'a,1m2.5s'
    same "$(json .totals.work.sum t.csv --strict)" 62500250000
    table ',duration' '0,0 days 00:00:01.500000' '1,0 days 00:00:00.250000'
    same "$(json .totals.work.sum t.csv --strict)" 1750000000
}

@test "rows that sum up many operations, and times that cannot be read, get a warning" {
    table 'latency_ms,count' '1,1000' '100,1'
    contains "$(json '.warnings[]' t.csv)" '"count" suggests that a row sums up many operations'
    table 'time_s,max_latency_ms' '1,10' '2,30'
    contains "$(json '.warnings[]' t.csv)" '"max_latency_ms" suggests'
    table 'time,latency_ms' '15:02.1,1' '15:04.3,5'
    contains "$(json '.warnings[]' t.csv)" 'the times in "time" are unreadable'
}

@test "a row that opens with a spreadsheet's error is skipped aloud, unlike a comment" {
    printf '%s\n' time_s,latency_ms 1,2 '#REF!,40' '# a note' '#N/A,50' 3,4 >errors.csv
    same "$(json '[.totals.work.count, .totals.work.sum, .inputs[0].skipped_lines]' errors.csv)" '[2,6000000,2]'
}

@test "the hour after a date with no year is not taken for the year" {
    local day
    for day in 'May 13 ' 'Mon May  3 ' '05-13 ' '13/05 ' '13.05. ' '05/13-'; do
        printf 'time,latency_ms\n%s09:15:01,1\n%s09:15:09,1\n' "$day" "$day" >t.csv
        same "$(json '[.span_ns, .totals.work.count]' t.csv)" '[null,2]'
        contains "$(json .warnings t.csv)" "no time axis"
    done
    for day in '13/May/24:' '13 May 24 ' '13 May 2024:'; do
        printf 'time,latency_ms\n%s09:15:01,1\n%s09:15:09,1\n' "$day" "$day" >t.csv
        same "$(json .span_ns t.csv)" 8001000000
    done
}
