/* Labels for what a log names again and again, behind caches that keep the common line cheap. */
#pragma once

#include "base/buffer.h"
#include "parsers/strace/syscalls.h"
#include "store/labels.h"

#define TEXT_CACHE_SIZE 8192
#define SET_CACHE_SIZE 16384

struct cached_text {
    uint64_t hash;
    const char *ending; /* the part of the value's text that the log wrote */
    uint32_t length;
    value_id value;
};

/* The labels of one row. */
struct row_labels {
    set_id thread;
    value_id op, object, error;
};

struct cached_set {
    struct row_labels key;
    set_id set;
    bool idle;
};

struct names {
    struct labels *labels;
    dimension fd_dimension;
    struct buffer scratch;
    value_id ops[SYSCALL_SLOTS];
    struct cached_text texts[TEXT_CACHE_SIZE];
    struct cached_set sets[SET_CACHE_SIZE];
};

struct names *names_new(struct labels *labels);
void names_free(struct names *names);

/* The value for `escaped` text. A relative path is put under `folder`, if that has a value. */
value_id name_text(struct names *names, dimension dim, value_id folder, struct span escaped);
value_id name_descriptor_number(struct names *names, int32_t fd);

set_id make_row_set(struct names *names, struct row_labels key, bool idle);

static ALWAYS_INLINE set_id name_row(struct names *names, struct row_labels key, bool idle)
{
    uint64_t mixed = ((uint64_t)key.thread << 32 | key.op) * UINT64_C(0x9e3779b97f4a7c15) +
                     ((uint64_t)key.error << 32 | key.object) * UINT64_C(0xc2b2ae3d27d4eb4f);
    struct cached_set *entry = &names->sets[(mixed >> 50) ^ idle];
    if (UNLIKELY(memcmp(&entry->key, &key, sizeof key) != 0 || entry->idle != idle))
        *entry = (struct cached_set){key, make_row_set(names, key, idle), idle};
    return entry->set;
}
