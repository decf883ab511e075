#include "analysis/oracle_histograms.h"

#include "analysis/scan.h"
#include "store/oracle_names.h"

struct counting {
    struct event_histograms *histograms;
    dimension source;
    struct map positions; /* group and bounds, to a place in `ranges` plus one */
};

/* The number of the first bound above `ns`. */
static uint8_t bound_above(int64_t ns)
{
    uint64_t microseconds = (uint64_t)(ns / NS_PER_US);
    return (uint8_t)(microseconds ? 65 - __builtin_clzll(microseconds) : 1);
}

/* Takes 1000 µs for the same bound as 1024 µs. */
static uint8_t bound_at(struct event_histograms *histograms, int64_t ns)
{
    if (ns == 0 || ns == OPEN_END)
        return ns == 0 ? 0 : BOUND_OPEN;
    int64_t microseconds = ns / NS_PER_US;
    bool binary = (microseconds & (microseconds - 1)) == 0;
    histograms->whole_milliseconds |= !binary;
    histograms->binary_milliseconds |= binary && ns > NS_PER_MS;
    return bound_above(ns - 1);
}

static void count_rows(void *context, unsigned worker, const struct batch *batch)
{
    (void)worker;
    struct counting *counting = context;
    struct event_histograms *histograms = counting->histograms;
    histograms->binary_milliseconds |= !batch->buckets;
    for (size_t row = 0; row < batch->count; row++) {
        struct event_range range = {histograms->events->group_of[batch->labels[row]]};
        if (range.group == NO_GROUP || batch_weight(batch, row) == 0)
            continue;
        if (batch->buckets) {
            const char *source =
                labels_text_of(histograms->events->labels, batch->labels[row], counting->source);
            histograms->from_shares |= strcmp(source, ORACLE_SOURCE_EXPORT) != 0;
            range.low = bound_at(histograms, batch->buckets[row]->low);
            range.high = bound_at(histograms, batch->buckets[row]->high);
        } else {
            range.high = bound_above(batch->latency[row]);
            range.low = (uint8_t)(range.high - 1);
        }
        uint64_t key = (uint64_t)range.group << 16 | (uint64_t)range.low << 8 | range.high;
        uint64_t *position = map_insert(&counting->positions, key);
        if (*position == 0) {
            *ARRAY_PUSH(&histograms->ranges) = range;
            *position = histograms->ranges.count;
        }
        struct bin_total *total = &histograms->ranges.items[*position - 1].total;
        total->count += batch_weight(batch, row);
        total->sum += batch_sum(batch, row);
    }
}

static int by_group_and_bounds(const void *left, const void *right)
{
    const struct event_range *a = left, *b = right;
    return a->group != b->group ? ORDER(a->group, b->group)
                                : ORDER(a->high << 8 | a->low, b->high << 8 | b->low);
}

/* NULL if the store has no rows from Oracle. */
static struct view *oracle_rows(const struct view *selection, const struct view *trace)
{
    dimension source = labels_find_dimension(selection->labels, SPAN(ORACLE_SOURCE));
    if (source == DIM_NONE)
        return trace ? view_copy(trace) : NULL;
    struct view *view = view_copy(selection);
    view_keep_labelled(view, source);
    for (size_t set = 0; trace && set < view->labels->set_count; set++)
        view->selected[set] |= trace->selected[set];
    return view;
}

struct event_histograms event_histograms_measure(const struct view *selection,
                                                 const struct view *trace, size_t limit)
{
    struct event_histograms histograms = {0};
    struct view *rows = oracle_rows(selection, trace);
    if (!rows)
        return histograms;
    enum kind kind;
    struct view *waits = view_focus(rows, &kind);
    if (kind != KIND_CALL) {
        histograms.events =
            group_rows(waits, &(struct group_query){.by = {DIM_OP}, .by_count = 1, .limit = limit});
        struct counting counting = {&histograms,
                                    labels_find_dimension(waits->labels, SPAN(ORACLE_SOURCE))};
        view_scan(waits, &(struct scan){.visit = count_rows, .context = &counting});
        map_free(&counting.positions);
        ARRAY_SORT(&histograms.ranges, by_group_and_bounds);
    }
    view_free(waits);
    view_free(rows);
    return histograms;
}

void event_histograms_free(struct event_histograms *histograms)
{
    if (histograms->events)
        grouping_free(histograms->events);
    free(histograms->ranges.items);
}
