#include "parsers/oracle/events.h"

#include "base/attributes.h"

static const char *const idle_events[] = {
    "ASM background timer",
    "ASM cluster membership changes",
    "Data Guard: Gap Manager",
    "Data Guard: Timer",
    "Data Guard: controlfile update",
    "GCR sleep",
    "HS message to agent",
    "LMS CR slave timer",
    "LNS ASYNC archive log",
    "LNS ASYNC dest activation",
    "LNS ASYNC end of log",
    "MRP redo arrival",
    "PING",
    "PL/SQL lock timer",
    "PX Deq Credit: need buffer",
    "PX Deq Credit: send blkd",
    "PX Deq: Execute Reply",
    "PX Deq: Execution Msg",
    "PX Deq: Index Merge Close",
    "PX Deq: Index Merge Execute",
    "PX Deq: Index Merge Reply",
    "PX Deq: Join ACK",
    "PX Deq: Msg Fragment",
    "PX Deq: Par Recov Change Vector",
    "PX Deq: Par Recov Execute",
    "PX Deq: Par Recov Reply",
    "PX Deq: Parse Reply",
    "PX Deq: Table Q Normal",
    "PX Deq: Table Q Sample",
    "PX Deq: Txn Recovery Reply",
    "PX Deq: Txn Recovery Start",
    "PX Deque wait",
    "REPL Capture/Apply: RAC AQ qmn coordinator",
    "SGA: MMAN sleep for component shrink",
    "SQL*Net message from client",
    "SQL*Net vector message from client",
    "Streams AQ: RAC qmn coordinator idle wait",
    "Streams AQ: deallocate messages from Streams Pool",
    "Streams AQ: delete acknowledged messages",
    "Streams AQ: emn coordinator idle wait",
    "Streams AQ: qmn coordinator idle wait",
    "Streams AQ: waiting for messages in the queue",
    "Streams AQ: waiting for time management or cleanup tasks",
    "VKTM Logical Idle Wait",
    "auto-sqltune: wait graph update",
    "class slave wait",
    "dispatcher timer",
    "gcs for action",
    "gcs remote message",
    "gcs yield cpu",
    "ges remote message",
    "heartbeat monitor sleep",
    "heartbeat redo informer",
    "i/o slave wait",
    "jobq slave wait",
    "lreg timer",
    "parallel recovery slave next change",
    "pipe get",
    "pman timer",
    "pmon timer",
    "queue messages",
    "rdbms ipc message",
    "single-task message",
    "smon timer",
    "virtual circuit next request",
    "virtual circuit status",
    "wait for unread message on broadcast channel",
    "wait for unread message on multiple broadcast channels",
    "wakeup time manager",
    "watchdog main loop",
};

/* Common events, besides the idle ones above, whose names text reports clip. */
static const char *const long_events[] = {
    "ASM file metadata operation",
    "Backup: MML create a backup piece",
    "Backup: MML write backup piece",
    "Disk file Mirror/Media Repair Write",
    "PX Deq: Slave Session Stats",
    "RMAN backup & recovery I/O",
    "SQL*Net break/reset to client",
    "SQL*Net break/reset to dblink",
    "SQL*Net message from dblink",
    "SQL*Net more data from client",
    "SQL*Net more data from dblink",
    "SQL*Net more data to client",
    "SQL*Net more data to dblink",
    "Space Manager: slave idle wait",
    "Streams AQ: qmn slave idle wait",
    "cell list of blocks physical read",
    "cell multiblock physical read",
    "cell single block physical read",
    "cell smart incremental backup",
    "control file parallel write",
    "control file sequential read",
    "enq: CR - block range reuse ckpt",
    "enq: KO - fast object checkpoint",
    "enq: RO - fast object reuse",
    "enq: TX - allocate ITL entry",
    "enq: TX - index contention",
    "enq: TX - row lock contention",
    "gc current block congested",
    "gc current grant congested",
    "gc current multi block request",
    "latch: cache buffers chains",
    "latch: cache buffers lru chain",
    "latch: checkpoint queue latch",
    "latch: enqueue hash chains",
    "latch: object queue header operation",
    "library cache: bucket mutex X",
    "log file switch (archiving needed)",
    "log file switch (checkpoint incomplete)",
    "log file switch (private strand flush incomplete)",
    "log file switch completion",
};

bool event_is_idle(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(idle_events); i++)
        if (span_is(name, idle_events[i]))
            return true;
    /* Clipped, these could be any of several events, all idle. */
    if (span_starts(name, "wait for unread message") ||
        span_starts(name, "Streams AQ: waiting for"))
        return true;
    /* Each release adds background processes, whose idle events say what they are. */
    struct span last = span_last_word(&name);
    if (span_is_nocase(last, "wait"))
        last = span_last_word(&name);
    return span_is_nocase(last, "idle");
}

struct span event_complete(struct span clipped)
{
    struct span whole = clipped;
    size_t matches = 0;
    for (size_t i = 0; i < COUNT_OF(idle_events) + COUNT_OF(long_events); i++) {
        struct span known = span_of(
            i < COUNT_OF(idle_events) ? idle_events[i] : long_events[i - COUNT_OF(idle_events)]);
        if (span_equal(clipped, span_head(known, clipped.length))) {
            whole = known;
            matches++;
        }
    }
    return matches == 1 ? whole : clipped;
}
