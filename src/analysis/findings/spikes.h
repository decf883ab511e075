/* Spikes are looked for in each operation and in all together, at a ladder of thresholds: first
 * for a period, then among the rest for stalls. */
#pragma once

#include "analysis/findings/draft.h"
#include "analysis/findings/episodes.h"

#define FIRST_RUNG 3.0
#define RUNG_RATIO 2.5

/* The rows that a spike hit. */
struct victims {
    struct tally slow;
    double excess, usual; /* the time beyond the usual latency, and that latency, averaged */
    const struct sample *slowest;
    value_id op;    /* if one holds nearly all of them */
    value_id place; /* likewise, and if it is not that of most rows anyway */
    double by_series[MAX_SERIES + 1];
};

/* Gathers the unexplained rows of `series` that are slow and complete in a slot that `slots`
 * marks. */
struct victims find_victims(const struct survey *survey, const struct series *series,
                            double slowness, const bool slots[SLOTS]);
/* Marks the rows of every operation that were slow in those slots. */
void explain_slots(struct survey *survey, const bool slots[SLOTS]);

/* "12 read calls on /data/wal", or "40 calls (read, write, fsync)". */
void draft_say_victims(struct draft *draft, const struct victims *victims, bool with_count);

void find_periodic(struct survey *survey, struct rung *rung, struct candidates *candidates);
void find_stalls(struct survey *survey, struct rung *rung, struct candidates *candidates);

/* The series in which to look, one after another, then NULL. Start *cursor at 0. */
const struct series *next_spike_series(const struct survey *survey, size_t *cursor);
