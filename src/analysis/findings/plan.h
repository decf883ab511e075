/* What the survey settles before its pass, from a glance at some of the chunks: which operations
 * get a series, and how likely each row is to enter the sample. */
#pragma once

#include "analysis/findings/survey.h"

#define LEVELS (60 * LEVELS_PER_OCTAVE)
#define NOT_SURVEYED UINT8_MAX
#define NOT_WATCHED UINT16_MAX

/* Where the rows of one label set go. */
struct route {
    uint16_t op;     /* a dense number; see `series_of` */
    uint16_t thread; /* an index in `tids`, or NOT_WATCHED */
};

#define MAX_OPS 1024

struct plan {
    struct route *routes; /* by set_id */
    /* By kind and dense op: a series, MAX_SERIES for the others, or NOT_SURVEYED. */
    uint8_t series_of[KIND_COUNT][MAX_OPS];
    value_id ops[MAX_SERIES];
    size_t series_count;
    enum kind kind;
    ARRAY(value_id) tids;
    /* A row is kept if a 32-bit draw is at most this. */
    uint32_t keep[MAX_SERIES + 1][LEVELS];
};

struct plan *plan_new(const struct view *view);
void plan_free(struct plan *plan);

/* About LEVELS_PER_OCTAVE * log2(latency), for latencies of 0 to LATENCY_MAX and beyond. */
static inline unsigned latency_level(int64_t latency)
{
    uint64_t scaled = (uint64_t)CLAMP(latency, 1, LATENCY_MAX) << 2;
    unsigned octave = 61 - (unsigned)__builtin_clzll(scaled);
    return octave * LEVELS_PER_OCTAVE + (unsigned)(scaled >> octave & 3);
}
