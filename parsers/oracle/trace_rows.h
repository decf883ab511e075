/* Writes a trace's waits and calls to the store, with caches that spare most label look-ups. */
#pragma once

#include "parsers/oracle/nesting.h"
#include "store/store.h"

struct trace_op {
    value_id value;
    uint32_t length;
    const char *text;
    bool idle;
    bool ends_request; /* the server waits for its client, so no call is under way */
    bool has_object;   /* else obj# is left over from an earlier wait */
};

/* What waits and calls have in common. */
struct trace_row {
    value_id op;
    uint8_t kind;         /* enum kind */
    int64_t object, file; /* or NO_NUMBER */
    int64_t end;          /* in ns */
    int64_t elapsed, advance, line;
};

struct call_row {
    struct trace_row row;
    set_id stem;
    int32_t error; /* 0 if none */
    struct spent own;
    int64_t rows, misses, bytes;
};

struct cached_set {
    set_id stem, set;
    value_id op;
    uint32_t object, file;
};

/* Large: allocate it zeroed. */
struct trace_rows {
    struct store *store;
    int64_t tick, cpu_tick; /* ns in one unit of durations, and of CPU time */
    column advance, cpu, waited, disk, query, current, rows, misses;
    struct trace_op ops[512];
    struct cached_set sets[4096];
};

void trace_rows_init(struct trace_rows *rows, struct store *store);

/* Valid until the next call. */
const struct trace_op *trace_rows_op(struct trace_rows *rows, struct span name);

/* `stem` has the labels of the session and the statement. */
void trace_rows_add_wait(struct trace_rows *rows, set_id stem, const struct trace_row *wait);
void trace_rows_add_call(struct trace_rows *rows, const struct call_row *call);
void trace_rows_add_parse_error(struct trace_rows *rows, set_id stem, int32_t error, int64_t time,
                                int64_t line);

/* Moves all rows of the current input in time, but for any that would leave the store's range. */
void trace_rows_shift(struct trace_rows *rows, int64_t shift);
