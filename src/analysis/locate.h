/* Finds the cell of a value among rising edges, fast enough for every row of a scan. The outer
 * cells absorb what lies beyond. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/attributes.h"

/* Latencies fall into fine bins: one for each value below 256, then 128 to a doubling. */
#define FINE_BITS 7
#define FINE_BINS ((64 - FINE_BITS) << FINE_BITS)

static inline size_t fine_bin(int64_t latency)
{
    int shift = 63 - FINE_BITS - __builtin_clzll((uint64_t)latency | 1U << FINE_BITS);
    return ((size_t)shift << FINE_BITS) + (size_t)(latency >> shift);
}

static inline int64_t fine_bin_low(size_t bin)
{
    size_t shift = MAX(bin >> FINE_BITS, 1) - 1;
    return (int64_t)(bin - (shift << FINE_BITS)) << shift;
}

static inline size_t locate(const int64_t *edges, size_t cells, int64_t value)
{
    size_t first = 0;
    while (cells > 1) {
        size_t half = cells / 2;
        first += edges[first + half] <= value ? half : 0;
        cells -= half;
    }
    return first;
}

/* For values that mostly rise, such as times: tries the cell of the one before. */
static inline size_t locate_near(const int64_t *edges, size_t cells, int64_t value, size_t guess)
{
    return LIKELY(edges[guess] <= value && value < edges[guess + 1]) ? guess
                                                                     : locate(edges, cells, value);
}

/* For latencies: a table gives the first row that each fine bin can lie in. Borrows the edges. */
struct row_locator {
    const int64_t *edges;
    size_t last;
    uint16_t first_row[FINE_BINS];
};

static inline void row_locator_init(struct row_locator *locator, const int64_t *edges, size_t rows)
{
    locator->edges = edges;
    locator->last = rows - 1;
    size_t row = 0;
    for (size_t bin = 0; bin < FINE_BINS; bin++) {
        while (row < MIN(locator->last, UINT16_MAX) && edges[row + 1] <= fine_bin_low(bin))
            row++;
        locator->first_row[bin] = (uint16_t)row;
    }
}

static inline size_t locate_row(const struct row_locator *locator, int64_t latency)
{
    size_t row = locator->first_row[fine_bin(latency)];
    /* Without a branch: round latencies often sit on an edge inside their bin, and unpredictably.
     */
    row += (size_t)((locator->edges[row + 1] <= latency) & (row < locator->last));
    while (UNLIKELY(locator->edges[row + 1] <= latency) && row < locator->last)
        row++;
    return row;
}
