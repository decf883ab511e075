/* A hash map from 64-bit keys to 64-bit values, and the hash functions. Zero-initialise. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/span.h"

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries; /* key 0 marks a free slot, so that key is kept apart */
    size_t count, capacity;
    bool has_zero;
    uint64_t zero_value;
};

/* The value's place, or NULL. Valid until the next insertion or removal. */
uint64_t *map_find(const struct map *map, uint64_t key);
/* The same, inserting the value 0 if the key is new. */
uint64_t *map_insert(struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
/* Every entry in turn, in no useful order. Start *cursor at 0. */
bool map_next(const struct map *map, size_t *cursor, struct map_entry *entry);
/* Leaves the map empty and ready for use. */
void map_free(struct map *map);

static inline uint64_t hash_integer(uint64_t key)
{
    uint64_t mixed = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ mixed >> 29;
}

uint64_t hash_bytes(struct span bytes);
