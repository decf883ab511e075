#include "parsers/strace/descriptors.h"

struct descriptors *descriptors_new(void)
{
    struct descriptors *table = xcalloc(1, sizeof *table);
    table->references = 1;
    return table;
}

struct descriptors *descriptors_share(struct descriptors *table)
{
    table->references++;
    return table;
}

static void *duplicate(const void *items, size_t count, size_t size)
{
    return count ? memcpy(xreallocarray(NULL, count, size), items, count * size) : NULL;
}

struct descriptors *descriptors_copy(const struct descriptors *table)
{
    struct descriptors *copy = duplicate(table, 1, sizeof *table);
    copy->references = 1;
    copy->low = duplicate(table->low, table->low_count, sizeof *table->low);
    copy->high.entries =
        duplicate(table->high.entries, table->high.capacity, sizeof(struct map_entry));
    return copy;
}

void descriptors_release(struct descriptors *table)
{
    if (!table || --table->references > 0)
        return;
    free(table->low);
    map_free(&table->high);
    free(table);
}

struct descriptor descriptors_get_high(const struct descriptors *table, int64_t fd)
{
    const uint64_t *packed = fd >= LOW_DESCRIPTORS ? map_find(&table->high, (uint64_t)fd) : NULL;
    return packed ? (struct descriptor){(value_id)(*packed >> 2), *packed & 2, *packed & 1}
                  : (struct descriptor){0};
}

void descriptors_set_slowly(struct descriptors *table, int64_t fd, struct descriptor descriptor)
{
    if (fd >= LOW_DESCRIPTORS && descriptor.label == NO_VALUE) {
        map_remove(&table->high, (uint64_t)fd);
    } else if (fd >= LOW_DESCRIPTORS) {
        *map_insert(&table->high, (uint64_t)fd) = (uint64_t)descriptor.label << 2 |
                                                  descriptor.close_on_exec << 1 |
                                                  descriptor.seen_opened;
    } else if (fd >= 0) {
        if ((size_t)fd >= table->low_count) {
            size_t count = (size_t)fd / 16 * 16 + 16;
            table->low = xreallocarray(table->low, count, sizeof *table->low);
            memset(table->low + table->low_count, 0,
                   (count - table->low_count) * sizeof *table->low);
            table->low_count = count;
        }
        table->low[fd] = descriptor;
    }
}

static void sweep_one(struct descriptors *table, int64_t fd, enum sweep sweep)
{
    struct descriptor descriptor = descriptors_get(table, fd);
    if (sweep == CLOSE_ALL || (sweep == CLOSE_MARKED && descriptor.close_on_exec))
        descriptor = (struct descriptor){0};
    descriptor.close_on_exec |= sweep == MARK_CLOSE_ON_EXEC;
    descriptors_set(table, fd, descriptor);
}

void descriptors_sweep(struct descriptors *table, int64_t first, int64_t last, enum sweep sweep)
{
    for (int64_t fd = MAX(first, 0); fd <= last && fd < (int64_t)table->low_count; fd++)
        sweep_one(table, fd, sweep);
    /* Listed first, since removing entries moves others. */
    ARRAY(int64_t) high = {0};
    struct map_entry entry;
    for (size_t cursor = 0; map_next(&table->high, &cursor, &entry);)
        if ((int64_t)entry.key >= first && (int64_t)entry.key <= last)
            *ARRAY_PUSH(&high) = (int64_t)entry.key;
    for (size_t i = 0; i < high.count; i++)
        sweep_one(table, high.items[i], sweep);
    free(high.items);
}
