#!/bin/sh
# The latency of one Oracle wait event, as a record every few seconds until interrupted.
#
#   sh oracle_event.sh 'db file sequential read' [SECONDS] | tee recording | latreport watch
#
# Needs Oracle 12.1 or later and SELECT on GV_$EVENT_HISTOGRAM_MICRO. It connects as
# $ORACLE_CONNECT, by default "/ as sysdba". The instances of a RAC database are added together.
set -eu
event=$(printf '%s' "${1:?name a wait event, such as: log file sync}" | sed "s/'/''/g")
seconds=${2:-3}

# SQL*Plus has no loop, and PL/SQL prints only when it ends. So one session is given the query
# once, and then a slash, which runs it again, after each pause.
{
    cat <<SQL
whenever sqlerror exit failure
set define off pagesize 0 linesize 400 feedback off echo off trimout on tab off sqlblanklines on
connect ${ORACLE_CONNECT:-/ as sysdba}
select line from (
    select 1 place, '<begin record>' line from dual
    union all
    select 2, 'timestamp, microsec, ' || to_char(round(1000000 * (
        extract(day from age) * 86400 + extract(hour from age) * 3600 +
        extract(minute from age) * 60 + extract(second from age))), 'FM99999999999999999999') ||
        ', ' || to_char(sysdate, 'YYYY-MM-DD HH24:MI:SS')
    from (select sys_extract_utc(systimestamp) - timestamp '1970-01-01 00:00:00' age from dual)
    union all
    select 3, 'label, $event' from dual
    union all
    select 4, 'latencyunit, microsec' from dual
    union all
    select 5, 'datasource, oracle' from dual
    union all
    select 6, wait_time_micro || ', ' || wait_count
    from gv\$event_histogram_micro where event = '$event'
    union all
    select 7, '<end record>' from dual
) order by place
SQL
    while echo /; do
        sleep "$seconds"
    done
} | sqlplus -S -L /nolog
