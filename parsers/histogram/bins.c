#include "parsers/histogram/bins.h"

#include "base/number.h"

void bins_add(struct bins *bins, int64_t low, int64_t high, int64_t count)
{
    *ARRAY_PUSH(bins) = (struct bin){low, high, count};
}

void bins_copy(struct bins *to, const struct bin *from, size_t count)
{
    to->count = 0;
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(to) = from[i];
}

static int compare_bins(const void *a, const void *b)
{
    const struct bin *first = a, *second = b;
    return ORDER(first->low, second->low);
}

void bins_merge(struct bins *bins)
{
    ARRAY_SORT(bins, compare_bins);
    size_t kept = 0;
    for (size_t i = 0; i < bins->count; i++) {
        struct bin bin = bins->items[i];
        if (kept > 0 && bins->items[kept - 1].low == bin.low) {
            kept--;
            bin.high = MAX(bin.high, bins->items[kept].high);
            bin.count = MIN(bin.count + bins->items[kept].count, COUNT_MAX);
        }
        bins->items[kept++] = bin;
    }
    bins->count = kept;
}

int64_t bins_total(const struct bins *bins)
{
    int64_t total = 0;
    for (size_t i = 0; i < bins->count; i++)
        total = MIN(total + bins->items[i].count, COUNT_MAX);
    return total;
}

void bins_scale(struct bins *bins, int64_t unit_ns, struct reader *reader)
{
    int64_t scale = MAX(unit_ns, 1), limit = LATENCY_MAX / scale;
    reader->input->resolution = MAX(reader->input->resolution, scale);
    size_t kept = 0;
    for (size_t i = 0; i < bins->count; i++) {
        struct bin bin = bins->items[i];
        if (bin.low >= 0 && bin.low < limit) {
            bin.low *= scale;
            bin.high = bin.high > limit ? OPEN_END : bin.high * scale;
            bins->items[kept++] = bin;
        } else if (bin.count > 0) {
            reader_warn(reader, "left out the rows of negative latency, or so large that they are "
                                "wrapped negatives; the tracer's clock stepped backwards");
        }
    }
    bins->count = kept;
}

bool take_count(struct span *text, int64_t *count)
{
    struct span rest = *text;
    uint64_t value;
    if (!take_unsigned(&rest, &value) || value > COUNT_MAX)
        return false;
    *count = (int64_t)value;
    *text = rest;
    return true;
}

struct stored_table bins_store(const struct bins *bins, struct store *store, set_id labels,
                               int64_t from, int64_t to)
{
    size_t first = store->buckets.count;
    store_add_histogram(store, labels, from, to, bins->items, bins->count, ABSENT);
    return (struct stored_table){first, store->buckets.count, from, to};
}

void stored_table_move(const struct stored_table *table, struct store *store, int64_t from,
                       int64_t to)
{
    if (from < TIME_MIN || to > TIME_MAX || from >= to)
        return;
    for (size_t i = table->first; i < MIN(table->end, store->buckets.count); i++) {
        struct bucket *bucket = &store->buckets.items[i];
        if (bucket->from == table->from && bucket->to == table->to) {
            bucket->from = from;
            bucket->to = to;
        }
    }
}

int64_t prefer_stated_unit(struct reader *reader, int64_t stated_ns)
{
    int64_t given = reader->options->unit_ns;
    if (stated_ns && given && stated_ns != given)
        reader_warn(reader, "the file states its unit, so --unit is not applied to it");
    return stated_ns ? stated_ns : given;
}
