/* A process's open descriptors and working folder, as far as the log has shown them. Tables are
 * counted references: threads share one. */
#pragma once

#include "store/labels.h"

struct descriptor {
    value_id label; /* a file or a peer, or the `fd` number of one that we never saw opened */
    bool close_on_exec;
    bool seen_opened;
};

/* Lower descriptors are in an array, which a fork copies cheaply; the others in a map. */
#define LOW_DESCRIPTORS 256

struct descriptors {
    size_t references;
    value_id folder; /* NO_VALUE until the log shows it */
    struct descriptor *low;
    size_t low_count;
    struct map high;
};

struct descriptors *descriptors_new(void);
struct descriptors *descriptors_share(struct descriptors *table);
struct descriptors *descriptors_copy(const struct descriptors *table);
void descriptors_release(struct descriptors *table);

struct descriptor descriptors_get_high(const struct descriptors *table, int64_t fd);

/* Its label is NO_VALUE if the descriptor is not known to be open. */
static inline struct descriptor descriptors_get(const struct descriptors *table, int64_t fd)
{
    return (uint64_t)fd < table->low_count ? table->low[fd] : descriptors_get_high(table, fd);
}

/* The same for a low descriptor; NO_VALUE for any other. */
static inline value_id descriptors_low_label(const struct descriptors *table, int64_t fd)
{
    return (uint64_t)fd < table->low_count ? table->low[fd].label : NO_VALUE;
}

void descriptors_set_slowly(struct descriptors *table, int64_t fd, struct descriptor descriptor);

/* A negative `fd` is ignored; the label NO_VALUE closes. */
static inline void descriptors_set(struct descriptors *table, int64_t fd,
                                   struct descriptor descriptor)
{
    if ((uint64_t)fd < table->low_count)
        table->low[fd] = descriptor;
    else
        descriptors_set_slowly(table, fd, descriptor);
}

enum sweep { CLOSE_ALL, CLOSE_MARKED, MARK_CLOSE_ON_EXEC };
void descriptors_sweep(struct descriptors *table, int64_t first, int64_t last, enum sweep sweep);
