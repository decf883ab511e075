#include "analysis/findings/coverage.h"

#include <string.h>

enum { SAW_MEMORY = 1, SAW_WAIT = 2, SAW_TRANSFER = 4, SAW_START = 8 };

static const struct {
    const char *prefix;
    unsigned sign;
} signs[] = {
    {"mmap", SAW_MEMORY},     {"brk", SAW_MEMORY},     {"munmap", SAW_MEMORY},
    {"futex", SAW_WAIT},      {"nanosleep", SAW_WAIT}, {"clock_nanosleep", SAW_WAIT},
    {"read", SAW_TRANSFER},   {"write", SAW_TRANSFER}, {"pread", SAW_TRANSFER},
    {"pwrite", SAW_TRANSFER}, {"recv", SAW_TRANSFER},  {"send", SAW_TRANSFER},
};

static unsigned collect_signs(const struct labels *labels)
{
    unsigned seen = 0;
    for (value_id value = 1; value < labels->value_count; value++) {
        const char *text = labels_text(labels, value);
        if (labels->value_dimensions[value] == DIM_FILE && strcmp(text, "/etc/ld.so.cache") == 0)
            seen |= SAW_START;
        for (size_t i = 0; labels->value_dimensions[value] == DIM_OP && i < COUNT_OF(signs); i++)
            seen |= span_starts(span_of(text), signs[i].prefix) ? signs[i].sign : 0;
    }
    return seen;
}

static bool all_failed(const struct store *store)
{
    set_id sets[CHUNK_ROWS];
    for (size_t i = 0; i < store->events.chunks.count; i++) {
        const struct chunk *chunk = store->events.chunks.items[i];
        chunk_unpack_labels(chunk, sets);
        for (size_t row = 0; row < chunk->count; row++)
            if (labels_get(&store->labels, sets[row], DIM_ERRNO) == NO_VALUE)
                return false;
    }
    return store->events.count > 0;
}

enum coverage coverage_of(const struct store *store)
{
    unsigned seen = collect_signs(&store->labels);
    if (all_failed(store))
        return COVERAGE_FAILURES;
    if (seen & SAW_START && !(seen & SAW_MEMORY))
        return COVERAGE_PARTIAL;
    return seen & SAW_TRANSFER && seen & (SAW_MEMORY | SAW_WAIT) ? COVERAGE_WHOLE
                                                                 : COVERAGE_UNKNOWN;
}
