/* What a memory profile needs beyond grouping: names that go together, the effect of the sampling
 * period, and source around a line. */
#pragma once

#include "analysis/groups.h"

bool is_memory_profile(const struct view *view);

/* The value of another dimension that accounts for most of a group's time. */
struct companion {
    value_id value;
    int64_t sum;
    size_t values; /* how many the group has */
};

/* One for each group; the caller frees them. The grouping must still have its index. */
struct companion *group_companions(const struct view *view, const struct grouping *grouping,
                                   dimension dim);

/* Appends a warning if weighting by period, or ceasing to, would put another of `groups` on top,
 * and likewise for the memory levels. Costs nothing when all periods are equal. */
void warn_of_weighting(const struct view *view, const struct grouping *groups,
                       struct strings *warnings);

#define MAX_SOURCE_CONTEXT 5

struct source_line {
    int64_t number;
    value_id value;
    const char *text;
    int64_t count, sum;
};

struct source_excerpt {
    struct span file;
    size_t count;
    struct source_line lines[2 * MAX_SOURCE_CONTEXT + 1];
};

/* The lines within `context` of `line` whose text is known, in order; none if its own is not.
 * `by_line` is a grouping by DIM_LINE alone with no limit, and gives their figures. */
struct source_excerpt source_around(const struct grouping *by_line, value_id line, int context);
