#include "analysis/locate.h"

#include "base/cpu.h"

void row_locator_init(struct row_locator *locator, const int64_t *edges, size_t rows)
{
    locator->edges = edges;
    locator->rows = rows;
    locator->crowded = false;
    for (size_t bin = 0, row = 0; bin < FINE_BINS; bin++) {
        for (size_t passed = 0; row + 1 < rows && edges[row + 1] <= fine_bin_low(bin); row++)
            locator->crowded |= edges[row + 1] < fine_bin_low(bin) && passed++ > 0;
        locator->first_row[bin] = (uint16_t)row;
        locator->next_edge[bin] = row + 1 < rows ? edges[row + 1] : INT64_MAX;
    }
}

/* Without a branch: round latencies often sit on an edge inside their bin, and unpredictably. */
static ALWAYS_INLINE void look_up(const struct row_locator *locator, const int64_t *latencies,
                                  size_t count, uint16_t *restrict rows)
{
    for (size_t i = 0; i < count; i++) {
        size_t bin = fine_bin(latencies[i]);
        uint64_t below = (uint64_t)(latencies[i] - locator->next_edge[bin]) >> 63;
        rows[i] = (uint16_t)(locator->first_row[bin] + 1 - below);
    }
}

VECTOR_TWINS(look_up,
             (const struct row_locator *locator, const int64_t *latencies, size_t count,
              uint16_t *rows),
             (locator, latencies, count, rows))

void locate_rows(const struct row_locator *locator, const int64_t *latencies, size_t count,
                 uint16_t *rows)
{
    if (!locator->crowded)
        look_up_fastest(locator, latencies, count, rows);
    for (size_t i = 0; locator->crowded && i < count; i++)
        rows[i] = (uint16_t)locate(locator->edges, locator->rows, latencies[i]);
}
