/* The bounds of Oracle's histogram buckets are powers of two, numbered: edge 0 is zero, edge 1 is
 * 1 µs, and EDGE_MILLISECOND is what Oracle calls 1 ms. */
#pragma once

#include "base/units.h"

enum { EDGE_MILLISECOND = 11 };

/* With `microsecond_edges`, as from 12.2, "1 ms" is 1024 µs. */
static inline int64_t edge_to_ns(int edge, bool microsecond_edges)
{
    if (edge < 1)
        return 0;
    if (microsecond_edges || edge < EDGE_MILLISECOND)
        return NS_PER_US << (edge - 1);
    return NS_PER_MS << (edge - EDGE_MILLISECOND);
}
