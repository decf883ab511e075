/* Exact order statistics for many groups at once, without sorting and in little memory. */
#pragma once

#include "analysis/groups.h"
#include "analysis/scan.h"

/* Which latency stands for a bucket. */
enum bucket_side { SIDE_MIDDLE, SIDE_LOW, SIDE_HIGH };

struct rank_query {
    const struct view *view;
    const uint32_t *group_of; /* by set_id; NO_GROUP is passed over */
    const struct group *groups;
    size_t group_count;
    size_t per_group; /* at most MAX_RANKS */
    enum bucket_side side;
};

#define MAX_RANKS (MAX_PERCENTILES + 2)

/* `ranks` holds per_group ranks (1 to the group's count) for each group. Each is replaced by the
 * latency of the operation with that rank. */
void resolve_ranks(const struct rank_query *query, int64_t *ranks);

/* Its two methods, for the groups listed in `members`. Counting suits a few large groups, and
 * gathering any number of small ones. */
#define MAX_COUNTED_GROUPS 255
void resolve_by_counting(const struct rank_query *query, const uint32_t *members, size_t count,
                         int64_t *ranks);

struct weighted {
    int64_t value, weight;
};

/* The value of rank `rank`, counting each item `weight` times. Reorders the items. */
int64_t select_weighted(struct weighted *items, size_t count, int64_t rank);

static inline int64_t side_latency(const struct batch *batch, size_t row, enum bucket_side side)
{
    if (!batch->buckets || side == SIDE_MIDDLE)
        return batch->latency[row];
    return side == SIDE_LOW ? batch->buckets[row]->low : batch->buckets[row]->high;
}
