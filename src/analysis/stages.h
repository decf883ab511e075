/* Where the time of events with stage columns went. Stages nest, so they are cut into parts that
 * do not overlap and add up to the whole latency: each inner stage, what is left of a stage that
 * contains others ("write_begin (rest)"), and "unmeasured". Parts that stand beside the latency,
 * such as queue time, come last and are outside that total. */
#pragma once

#include "analysis/grid.h"

struct stage_part {
    char *name;
    bool beside;
    bool unmeasured;
    int64_t all, slowest, rest; /* time in all events, in the slowest tenth, and in the others */
};

struct stage_profile {
    ARRAY(struct stage_part) parts; /* empty if no selected event has stages */
    int64_t count, slowest_count;
    int64_t all, slowest, rest; /* total latency, as for the parts */
};

struct stage_profile stage_profile_measure(const struct view *view);
void stage_profile_free(struct stage_profile *profile);

/* The time of each part in each column of `axes`, indexed by column * parts.count + part. The
 * caller frees it. */
int64_t *stage_profile_over_time(const struct view *view, const struct stage_profile *profile,
                                 const struct grid_axes *axes);
