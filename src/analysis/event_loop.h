/* The waits of event loops: epoll_wait, poll, select and their kin. */
#pragma once

#include "analysis/view.h"

/* 0-1 ms, 1-10, 10-100, 100-500, 500-1000 and over 1 s: the lower edges, then OPEN_END. */
#define LOOP_BINS 6
extern const int64_t loop_edges[LOOP_BINS + 1];

struct event_loop {
    int64_t waits, timed_out;
    int64_t counts[LOOP_BINS], times[LOOP_BINS], timeouts[LOOP_BINS];
    /* The longest run of one thread's waits that came back at once with nothing ready. */
    int64_t spin_length, spin_time;
    set_id spin_labels;
    bool spins; /* that run is long enough to call the loop busy */
};

/* All zero if the view has no such waits. */
struct event_loop event_loop_measure(const struct view *view);
