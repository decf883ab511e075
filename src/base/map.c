#include "base/map.h"

#include "base/alloc.h"

/* The slot that holds `key`, or the free one where it belongs. */
static struct map_entry *slot_for(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1, at = hash_integer(key) & mask;
    while (map->entries[at].key && map->entries[at].key != key)
        at = (at + 1) & mask;
    return &map->entries[at];
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
    if (key == 0)
        return map->has_zero ? (uint64_t *)&map->zero_value : NULL;
    if (map->capacity == 0)
        return NULL;
    struct map_entry *entry = slot_for(map, key);
    return entry->key ? &entry->value : NULL;
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *slot_for(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

uint64_t *map_insert(struct map *map, uint64_t key)
{
    uint64_t *value = map_find(map, key);
    if (value)
        return value;
    map->count++;
    if (key == 0) {
        map->has_zero = true;
        map->zero_value = 0;
        return &map->zero_value;
    }
    if (map->count * 4 > map->capacity * 3)
        grow(map);
    struct map_entry *entry = slot_for(map, key);
    *entry = (struct map_entry){key, 0};
    return &entry->value;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_find(map, key))
        return;
    map->count--;
    if (key == 0) {
        map->has_zero = false;
        return;
    }
    /* Pull later entries of the run back into the hole, so that no tombstone is needed. */
    size_t mask = map->capacity - 1, hole = (size_t)(slot_for(map, key) - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        size_t home = hash_integer(map->entries[at].key) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].key = 0;
}

bool map_next(const struct map *map, size_t *cursor, struct map_entry *entry)
{
    while (*cursor < map->capacity) {
        *entry = map->entries[(*cursor)++];
        if (entry->key)
            return true;
    }
    *entry = (struct map_entry){0, map->zero_value};
    return (*cursor)++ == map->capacity && map->has_zero;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

static uint64_t load(const char *bytes, size_t length)
{
    uint64_t word = 0;
    memcpy(&word, bytes, length);
    return word;
}

uint64_t hash_bytes(struct span bytes)
{
    const char *data = bytes.data;
    size_t length = bytes.length;
    uint64_t hash = length * UINT64_C(0xc2b2ae3d27d4eb4f), last = 0;
    /* The last load overlaps the one before, which spares a loop over single bytes. */
    if (length >= 8) {
        for (size_t at = 0; at + 8 < length; at += 8)
            hash = hash_integer(hash ^ load(data + at, 8));
        last = load(data + length - 8, 8);
    } else if (length >= 4) {
        last = load(data, 4) << 32 ^ load(data + length - 4, 4);
    } else if (length > 0) {
        last = load(data, 1) << 16 ^ load(data + length / 2, 1) << 8 ^ load(data + length - 1, 1);
    }
    return hash_integer(hash_integer(hash ^ last));
}
