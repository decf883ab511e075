/* What bpftrace's text and JSON output share. */
#pragma once

#include "parsers/histogram/stream.h"

#define BPFTRACE_CURE "print a map made with hist() or lhist()"

/* Opens the table of `map` ("@usecs") and `key`, which is empty if it has none. */
void bpftrace_open_table(struct stream *stream, struct span map, struct span key);

/* Adds [low, high); `low` is INT64_MIN for the row of all that is lower. */
void bpftrace_add_row(struct stream *stream, int64_t low, int64_t high, int64_t count);

void bpftrace_note_loss(struct stream *stream);
