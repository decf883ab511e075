/* Finds what lies inside each call of one session, so that nothing is counted twice.
 *
 * Lines are written on completion, so a call comes after its waits and recursive calls. These
 * stay on a stack until the call that contains them claims them. Times are in ticks.
 * Zero-initialise, and free(.items). */
#pragma once

#include "base/alloc.h"
#include "parsers/oracle/record.h"

/* Calls, and the waits beside them. */
struct spent {
    int64_t elapsed;
    struct usage usage;
    int64_t waited;
};

struct unclaimed {
    int64_t middle; /* of the first wait or call that it stands for */
    uint64_t cursor;
    int depth;
    struct spent spent;
};

struct nesting {
    struct unclaimed *items;
    size_t count, capacity;
};

void nesting_add_wait(struct nesting *nesting, uint64_t cursor, int64_t tim, int64_t elapsed);

/* Returns the call's own share: its figures less those of its child calls, and its own waits. */
struct spent nesting_add_call(struct nesting *nesting, const struct record *call);

/* Nothing so far lies inside a later call. */
static inline void nesting_reset(struct nesting *nesting)
{
    nesting->count = 0;
}
