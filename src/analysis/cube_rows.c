/* A cube's rows: the view's own, or their totals by set and cell. */
#include "analysis/cube.h"

#include <stdatomic.h>

#include "analysis/locate.h"
#include "base/parallel.h"

#define RECENT_CELLS 8192

struct pouring {
    const struct view *view;
    const struct cube_plan *plan;
    const uint32_t *set_of;
    const struct grid_axes *axes;
    const struct cube_sink *sink;
    size_t part_size; /* in rows, or when adding up in columns */
    struct row_locator rows;
    atomic_size_t cells;
};

struct recent_cell {
    uint64_t key;
    uint32_t number; /* from 1 */
};

/* One part on its way to the sink. */
struct part {
    struct pouring *pouring;
    size_t number;
    ARRAY(struct cube_row) rows;
    struct map index;           /* a cell's key to its number */
    struct recent_cell *recent; /* in front of the index: most events join a cell just used */
    size_t column;              /* of the latest row */
    int64_t from, to;           /* that column's span */
};

static ALWAYS_INLINE int64_t own_time(const struct batch *batch, size_t i, int64_t sum)
{
    int64_t self = batch_value(batch, COLUMN_SELF, i);
    return self == ABSENT ? sum : MIN(self, batch->latency[i]) * batch_weight(batch, i);
}

static uint8_t bucket_flags(const struct bucket *bucket)
{
    return (uint8_t)(ROW_BUCKET | (bucket->high == OPEN_END ? ROW_OPEN : 0) |
                     (bucket_has_distribution(bucket) ? 0 : ROW_NO_DISTRIBUTION) |
                     (bucket->sum_kind == SUM_ESTIMATED ? ROW_SUM_ESTIMATED : 0));
}

static struct cube_row row_from(const struct pouring *pouring, const struct batch *batch, size_t i)
{
    struct cube_row row = {.count = batch_weight(batch, i),
                           .sum = batch_sum(batch, i),
                           .bytes = batch_value(batch, COLUMN_BYTES, i),
                           .log_line = batch_value(batch, COLUMN_LOG_LINE, i),
                           .set = pouring->set_of[batch->labels[i]]};
    row.self = own_time(batch, i, row.sum);
    row.low = row.high = row.latency = batch->latency[i];
    row.from = row.to = row.end = batch->end[i];
    if (batch->buckets) {
        const struct bucket *bucket = batch->buckets[i];
        row.flags = bucket_flags(bucket);
        row.low = bucket->low;
        row.high = bucket->high == OPEN_END ? row.latency : bucket->high;
        row.from = bucket->from;
        row.to = bucket->to;
    }
    return row;
}

static void hand_over(struct part *part)
{
    const struct cube_sink *sink = part->pouring->sink;
    if (part->rows.count > 0)
        sink->take(sink->context, part->number++, part->rows.items, part->rows.count);
    part->rows.count = 0;
}

static void copy_rows(void *context, unsigned worker, const struct batch *batch)
{
    (void)worker;
    struct part *part = context;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch_weight(batch, i) > 0)
            *ARRAY_PUSH(&part->rows) = row_from(part->pouring, batch, i);
        if (part->rows.count == part->pouring->part_size)
            hand_over(part);
    }
}

static void enter_column(struct part *part, int64_t time)
{
    const struct grid_axes *axes = part->pouring->axes;
    size_t step = part->pouring->plan->column_step;
    part->column = locate(axes->time_edges, axes->columns, time) / step * step;
    part->from = axes->time_edges[part->column];
    part->to = axes->time_edges[MIN(part->column + step, axes->columns)];
}

/* The number of the cell with that key, which starts empty, at the place of row `i`. */
static uint32_t find_cell(struct part *part, uint64_t key, const struct batch *batch, size_t i)
{
    uint64_t *number = map_insert(&part->index, key);
    if (*number == 0) {
        struct cube_row cell = row_from(part->pouring, batch, i);
        cell.count = cell.sum = cell.self = 0;
        cell.end = cell.from = part->from;
        cell.to = part->to;
        *ARRAY_PUSH(&part->rows) = cell;
        *number = part->rows.count;
    }
    return (uint32_t)*number;
}

static ALWAYS_INLINE struct cube_row *cell_of(struct part *part, const struct batch *batch,
                                              size_t i, uint8_t flags)
{
    if (UNLIKELY(batch->end[i] < part->from || batch->end[i] >= part->to))
        enter_column(part, batch->end[i]);
    /* Axes have far fewer than 2^14 rows or columns. */
    uint64_t key = (uint64_t)part->pouring->set_of[batch->labels[i]] << 32 | (uint64_t)flags << 28 |
                   part->column << 14 | locate_row(&part->pouring->rows, batch->latency[i]);
    struct recent_cell *recent = &part->recent[hash_integer(key) % RECENT_CELLS];
    if (UNLIKELY(recent->key != key || recent->number == 0))
        *recent = (struct recent_cell){key, find_cell(part, key, batch, i)};
    return &part->rows.items[recent->number - 1];
}

static ALWAYS_INLINE void add_to_cell(struct cube_row *cell, const struct batch *batch, size_t i,
                                      int64_t low, int64_t high)
{
    int64_t sum = batch_sum(batch, i);
    cell->count += batch_weight(batch, i);
    cell->sum += sum;
    cell->self += own_time(batch, i, sum);
    cell->low = MIN(cell->low, low);
    cell->high = MAX(cell->high, high);
}

static bool is_full(struct pouring *pouring)
{
    return atomic_load(&pouring->cells) > pouring->plan->max_cells;
}

static void add_up_rows(void *context, unsigned worker, const struct batch *batch)
{
    (void)worker;
    struct part *part = context;
    if (is_full(part->pouring))
        return;

    size_t before = part->rows.count;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch_weight(batch, i) == 0)
            continue;
        if (LIKELY(!batch->buckets)) {
            add_to_cell(cell_of(part, batch, i, 0), batch, i, batch->latency[i], batch->latency[i]);
        } else {
            struct cube_row row = row_from(part->pouring, batch, i);
            add_to_cell(cell_of(part, batch, i, row.flags), batch, i, row.low, row.high);
        }
    }
    atomic_fetch_add(&part->pouring->cells, part->rows.count - before);
}

/* A part is a run of columns, so no two parts share a cell. */
static void add_up_part(void *context, size_t number, unsigned worker)
{
    (void)worker;
    struct pouring *pouring = context;
    const struct grid_axes *axes = pouring->axes;
    size_t first = number * pouring->part_size, last = first + pouring->part_size;
    struct view slice = *pouring->view;
    if (first > 0)
        slice.from = MAX(slice.from, axes->time_edges[first]);
    if (last < axes->columns)
        slice.to = MIN(slice.to, axes->time_edges[last] - 1);

    struct part part = {pouring, number, .recent = xcalloc(RECENT_CELLS, sizeof *part.recent)};
    view_scan(&slice, &(struct scan){.columns = COLUMN_BIT(COLUMN_END) | COLUMN_BIT(COLUMN_SELF),
                                     .visit = add_up_rows,
                                     .context = &part});
    map_free(&part.index);
    free(part.recent);
    /* A cell of events stands at its lowest latency, which then need not be written twice. */
    for (size_t i = 0; i < part.rows.count; i++)
        if (!(part.rows.items[i].flags & ROW_BUCKET))
            part.rows.items[i].latency = part.rows.items[i].low;
    if (!is_full(pouring))
        hand_over(&part);
    free(part.rows.items);
}

bool cube_pour(const struct summary *summary, const struct cube_plan *plan,
               const struct cube_sets *sets, const struct grid_axes *axes,
               const struct cube_sink *sink)
{
    struct pouring pouring = {summary->view, plan, sets->set_of, axes, sink};
    if (plan->column_step == 0) {
        struct part part = {&pouring};
        pouring.part_size = (summary->extent.events + summary->extent.buckets) / CUBE_PARTS + 4096;
        uint64_t columns = COLUMN_BIT(COLUMN_END) | COLUMN_BIT(COLUMN_SELF) |
                           COLUMN_BIT(COLUMN_BYTES) | COLUMN_BIT(COLUMN_LOG_LINE);
        view_scan(summary->view,
                  &(struct scan){.columns = columns, .visit = copy_rows, .context = &part});
        hand_over(&part);
        free(part.rows.items);
        return true;
    }

    size_t step = plan->column_step;
    pouring.part_size = (axes->columns / CUBE_PARTS / step + 1) * step;
    row_locator_init(&pouring.rows, axes->latency_edges, axes->rows);
    parallel_for(summary->view->workers,
                 (axes->columns + pouring.part_size - 1) / pouring.part_size, add_up_part,
                 &pouring);
    return !is_full(&pouring);
}
