/* Turns the stamps of successive lines into one running time, and notices when they cannot be. */
#pragma once

#include "parsers/format.h"
#include "parsers/strace/record.h"

struct timeline {
    enum clock_kind clock;
    bool sums_deltas, interleaved;
    int64_t resolution;
    struct day_counter days;
    int64_t now;    /* of the latest line */
    int64_t latest; /* the latest moment that the log reaches */
    int64_t leaders;
    int64_t correction;      /* for changes of daylight-saving time */
    int64_t overlap;         /* by which calls began before their thread's last one had ended */
    int64_t step, step_line; /* the first jump of the clock */
};

/* With `interleaved`, lines come from several files, so their order and deltas mean little, and
 * their stamps must already count from one midnight. */
struct timeline timeline_new(const struct layout *layout, bool interleaved);

void timeline_check_step(struct timeline *timeline, const struct record *record, int64_t time,
                         int64_t line);

static inline void timeline_advance(struct timeline *timeline, const struct record *record,
                                    int64_t line)
{
    if (timeline->sums_deltas) {
        timeline->now = MIN(timeline->now + record->stamp, TIME_MAX);
    } else {
        int64_t time = timeline->clock == CLOCK_TIME_OF_DAY && !timeline->interleaved
                           ? day_counter_unwrap(&timeline->days, record->stamp)
                           : record->stamp;
        if (UNLIKELY(record->delta != NO_DELTA ||
                     time + timeline->correction < timeline->now - NS_PER_MINUTE))
            timeline_check_step(timeline, record, time, line);
        timeline->now = time + timeline->correction;
    }
    timeline->leaders++;
    timeline->latest = MAX(timeline->latest, timeline->now);
}

/* Warns of what is wrong with the times, and returns the clock that may be trusted. */
enum clock_kind timeline_conclude(const struct timeline *timeline, struct reader *reader);
