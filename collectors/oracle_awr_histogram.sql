-- Exports the wait event histograms that AWR keeps, as CSV for latreport.
--
--   sqlplus -s / as sysdba @oracle_awr_histogram.sql DAYS FILE
--   latreport FILE
--
-- DAYS is how far back to go. Needs Oracle 11.1 or later, SELECT on the DBA_HIST views, and a
-- Diagnostics Pack licence. It only reads. It has not been run against a database.

whenever sqlerror exit failure
set echo off feedback off heading off verify off termout off tab off
set pagesize 0 linesize 400 trimspool on arraysize 1000
alter session set nls_numeric_characters = '.,';

spool &2
prompt DBID,INSTANCE_NUMBER,SNAP_ID,STARTUP_TIME,END_INTERVAL_TIME,WAIT_CLASS,EVENT_NAME,WAIT_TIME_MILLI,WAIT_COUNT
select h.dbid || ',' || h.instance_number || ',' || h.snap_id || ',' ||
       to_char(s.startup_time, 'YYYY-MM-DD HH24:MI:SS') || ',' ||
       to_char(s.end_interval_time, 'YYYY-MM-DD HH24:MI:SS') || ',"' ||
       h.wait_class || '","' || replace(h.event_name, '"', '""') || '",' ||
       h.wait_time_milli || ',' || h.wait_count
  from dba_hist_event_histogram h
  join dba_hist_snapshot s
    on s.dbid = h.dbid and s.instance_number = h.instance_number and s.snap_id = h.snap_id
 where s.end_interval_time >= sysdate - &1
 order by h.dbid, h.instance_number, h.snap_id, h.event_name, h.wait_time_milli;
spool off
exit
