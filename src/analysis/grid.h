/* Heat-map grids: operations and time waited, by time and latency. Every selected operation is in
 * exactly one cell (a bucket that spans several is shared out in whole counts). */
#pragma once

#include "analysis/groups.h"

struct grid_request {
    size_t max_columns, max_rows; /* 0 picks the report's default */
    /* Optional latency range; the outer rows absorb what lies beyond. 0 follows the data. */
    int64_t min_latency, max_latency;
};

/* Cell i covers [edges[i], edges[i + 1]). Columns may differ in width. */
struct grid_axes {
    size_t columns, rows;
    int64_t *time_edges;    /* columns + 1, on the store's clock, or in operation order */
    int64_t *latency_edges; /* rows + 1; a row for zero is [0, resolution) */
};

struct grid {
    struct grid_axes axes;
    int64_t *counts, *waited; /* indexed by column * rows + row */
    bool estimated;           /* `waited` rests on bucket midpoints */
};

/* Round, stripe-free axes that suit the view's rows. Release with grid_axes_free. */
struct grid_axes grid_choose_axes(const struct view *view, const struct grid_request *request);
void grid_axes_free(struct grid_axes *axes);

/* The grid holds a copy of the axes. */
struct grid *grid_fill(const struct view *view, const struct grid_axes *axes);
void grid_free(struct grid *grid);
