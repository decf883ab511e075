#include "parsers/table/csv_keys.h"

#include <endian.h>

#define WORD sizeof(uint64_t)
#define MOST_KEYS 65536
#define MOST_WORDS ((size_t)1 << 19)
/* One more than a label keeps, so that it is cut at the same place. */
#define LONGEST_CELL ((size_t)VALUE_LIMIT + 1)

void label_keys_free(struct label_keys *keys)
{
    free(keys->keys.items);
    free(keys->words.items);
    free(keys->slots);
}

void label_keys_trim(struct label_keys *keys)
{
    if (keys->keys.count < MOST_KEYS && keys->words.count < MOST_WORDS)
        return;
    keys->keys.count = keys->words.count = 0;
    memset(keys->slots, 0, keys->slot_count * sizeof *keys->slots);
}

struct span label_key_take_cell(const uint64_t **words)
{
    struct span cell = {(const char *)(*words + 1), (size_t) * *words};
    *words += 1 + (cell.length + WORD - 1) / WORD;
    return cell;
}

static void grow_slots(struct label_keys *keys)
{
    free(keys->slots);
    keys->slot_count = MAX(keys->slot_count * 2, 1024);
    keys->slots = xcalloc(keys->slot_count, sizeof *keys->slots);
    for (size_t i = 0; i < keys->keys.count; i++) {
        size_t slot = keys->keys.items[i].hash & (keys->slot_count - 1);
        while (keys->slots[slot])
            slot = (slot + 1) & (keys->slot_count - 1);
        keys->slots[slot] = (uint32_t)i + 1;
    }
}

/* Writes the cells after the known keys' words, without counting them in. */
static struct label_key write_key(struct label_keys *keys, const struct csv_layout *layout,
                                  const struct span *cells)
{
    size_t needed = keys->words.count + layout->labels.count * (LONGEST_CELL / WORD + 2) + 1;
    if (UNLIKELY(needed > keys->words.capacity))
        keys->words.items = xgrow(keys->words.items, &keys->words.capacity, needed, WORD);
    uint64_t *start = keys->words.items + keys->words.count, *end = start, hash = 0;
    for (size_t i = 0; i < layout->labels.count; i++) {
        struct span cell = span_head(cells[layout->labels.items[i].field], LONGEST_CELL);
        *end++ = cell.length;
        hash += cell.length + i;
        for (size_t at = 0; at < cell.length; at += WORD) {
            uint64_t word;
            memcpy(&word, cell.data + at, WORD);
            word &= htole64(UINT64_MAX >> 8 * (WORD - MIN(cell.length - at, WORD)));
            *end++ = word;
            hash = hash_integer(hash ^ word);
        }
    }
    return (struct label_key){(uint32_t)keys->words.count, (uint32_t)(end - start),
                              (uint32_t)(hash_integer(hash) >> 32)};
}

static bool same_key(const struct label_keys *keys, struct label_key a, struct label_key b)
{
    uint64_t difference = 0;
    if (a.hash != b.hash || a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        difference |= keys->words.items[a.start + i] ^ keys->words.items[b.start + i];
    return difference == 0;
}

uint32_t label_keys_find(struct label_keys *keys, const struct csv_layout *layout,
                         const struct span *cells)
{
    if (UNLIKELY(keys->keys.count * 4 >= keys->slot_count))
        grow_slots(keys);
    struct label_key key = write_key(keys, layout, cells);
    size_t slot = key.hash & (keys->slot_count - 1);
    for (; keys->slots[slot]; slot = (slot + 1) & (keys->slot_count - 1))
        if (LIKELY(same_key(keys, key, keys->keys.items[keys->slots[slot] - 1])))
            return keys->slots[slot] - 1;
    *ARRAY_PUSH(&keys->keys) = key;
    keys->words.count += key.length;
    keys->slots[slot] = (uint32_t)keys->keys.count;
    return keys->slots[slot] - 1;
}
