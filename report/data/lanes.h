/* Trace viewers drop slices that overlap on one track without nesting. This deals one thread's
 * operations out to as few lanes as keep them apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

struct busy_lane {
    int64_t until;
    size_t lane;
};

/* Zero-initialise. */
struct lanes {
    ARRAY(int64_t) open_calls; /* the ends of the calls that are open in lane 0, inmost last */
    int64_t first_busy_until;  /* the end of lane 0's last operation that is no call */
    bool used;
    ARRAY(struct busy_lane) extra; /* lanes 1 and up: a heap, the soonest free on top */
};

/* Operations must come in order of start. Only a call may have others inside it. */
size_t lanes_place(struct lanes *lanes, int64_t start, int64_t end, bool is_call);
void lanes_free(struct lanes *lanes);
