#include "analysis/memory.h"

#include "analysis/scan.h"
#include "base/number.h"

bool is_memory_profile(const struct view *view)
{
    return view->unit == UNIT_CYCLES && view_has_dimension(view, DIM_LEVEL);
}

struct companion_scan {
    const struct grouping *grouping;
    dimension dim;
    struct map sums; /* by group and value */
};

static void add_companions(void *context, unsigned worker, const struct batch *batch)
{
    (void)worker;
    struct companion_scan *scan = context;
    for (size_t row = 0; row < batch->count; row++) {
        uint64_t group = scan->grouping->group_of[batch->labels[row]];
        if (group == NO_GROUP)
            continue;
        value_id value = labels_get(scan->grouping->labels, batch->labels[row], scan->dim);
        *map_insert(&scan->sums, group << 32 | value) += (uint64_t)batch_sum(batch, row);
    }
}

struct companion *group_companions(const struct view *view, const struct grouping *grouping,
                                   dimension dim)
{
    struct companion_scan scan = {grouping, dim};
    view_scan(view, &(struct scan){.visit = add_companions, .context = &scan});
    struct companion *companions = xcalloc(grouping->count, sizeof *companions);
    struct map_entry entry;
    for (size_t cursor = 0; map_next(&scan.sums, &cursor, &entry);) {
        struct companion *best = &companions[entry.key >> 32];
        value_id value = (value_id)entry.key;
        int64_t sum = (int64_t)entry.value;
        if (!best->values++ || sum > best->sum ||
            (sum == best->sum && strcmp(labels_text(view->labels, value),
                                        labels_text(view->labels, best->value)) < 0)) {
            best->value = value;
            best->sum = sum;
        }
    }
    map_free(&scan.sums);
    return companions;
}

bool periods_vary(const struct view *view)
{
    const struct rows *events = &view->store->events;
    int64_t low = INT64_MAX, high = 0;
    for (size_t i = 0; i < events->chunks.count; i++) {
        const struct packed_column *periods = chunk_column(events->chunks.items[i], COLUMN_PERIOD);
        low = MIN(low, periods ? periods->low : 1);
        high = MAX(high, periods ? periods->high : 1);
    }
    return low < high;
}

struct grouping *regroup_if_top_differs(const struct view *view, const struct grouping *current)
{
    if (current->count < 2 || !periods_vary(view))
        return NULL;
    struct view *reweighted = view_copy(view);
    reweighted->weight_by_period = !view->weight_by_period;
    struct group_query query = current->query;
    query.limit = 1;
    query.percentiles.count = 0;
    struct grouping *other = group_rows(reweighted, &query);
    view_free(reweighted);
    size_t key_size = query.by_count * sizeof(value_id);
    if (other->count && memcmp(other->groups[0].key, current->groups[0].key, key_size) != 0)
        return other;
    grouping_free(other);
    return NULL;
}

/* Parts "file.c:12". */
static bool split_line_name(const char *name, struct span *file, int64_t *number)
{
    const char *colon = strrchr(name, ':');
    if (!colon)
        return false;
    *file = span_between(name, colon);
    return parse_integer(span_of(colon + 1), number) && *number > 0;
}

static void add_line_figures(const struct grouping *by_line, struct source_excerpt *excerpt)
{
    for (size_t group = 0; group < by_line->count; group++) {
        for (size_t i = 0; i < excerpt->count; i++) {
            if (excerpt->lines[i].value == by_line->groups[group].key[0]) {
                excerpt->lines[i].count += by_line->groups[group].figures.count;
                excerpt->lines[i].sum += by_line->groups[group].figures.sum;
            }
        }
    }
}

struct source_excerpt source_around(const struct grouping *by_line, value_id line, int context)
{
    const struct labels *labels = by_line->labels;
    struct source_excerpt excerpt = {0};
    int64_t centre;
    if (!labels_attachment(labels, line) ||
        !split_line_name(labels_text(labels, line), &excerpt.file, &centre))
        return excerpt;
    context = MIN(context, MAX_SOURCE_CONTEXT);
    struct map_entry entry;
    for (size_t cursor = 0; map_next(&labels->attachments, &cursor, &entry);) {
        value_id value = (value_id)entry.key;
        struct span file;
        int64_t number;
        if (labels->value_dimensions[value] == DIM_LINE &&
            split_line_name(labels_text(labels, value), &file, &number) &&
            llabs(number - centre) <= context && span_equal(file, excerpt.file))
            excerpt.lines[number - centre + context] =
                (struct source_line){number, value, labels_attachment(labels, value)};
    }
    for (size_t i = 0; i < COUNT_OF(excerpt.lines); i++)
        if (excerpt.lines[i].text)
            excerpt.lines[excerpt.count++] = excerpt.lines[i];
    add_line_figures(by_line, &excerpt);
    return excerpt;
}
