#include "parsers/table/csv_keys.h"

#include <endian.h>

#define WORD sizeof(uint64_t)
#define SLOTS_PER_KEY 8
#define MOST_KEYS 65536
#define MOST_WORDS ((size_t)1 << 19)
/* One more than a label keeps, so that it is cut at the same place. */
#define LONGEST_CELL ((size_t)VALUE_LIMIT + 1)

void label_keys_free(struct label_keys *keys)
{
    free(keys->keys.items);
    free(keys->words.items);
    free(keys->slots);
    free(keys->staged_words.items);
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
    /* So that a key with no cells has a place for its words too. */
    keys->words.items = xgrow(keys->words.items, &keys->words.capacity, 1, WORD);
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

void label_keys_stage(struct label_keys *keys, const struct csv_layout *layout,
                      const struct span *cells)
{
    size_t first = keys->staged_words.count, count = layout->labels.count;
    size_t needed = first + count * (LONGEST_CELL / WORD + 2) + 1;
    if (UNLIKELY(needed > keys->staged_words.capacity))
        keys->staged_words.items =
            xgrow(keys->staged_words.items, &keys->staged_words.capacity, needed, WORD);
    uint64_t *start = keys->staged_words.items + first, *end = start, hash = 0;
    for (const struct label_field *label = layout->labels.items; count > 0; count--, label++) {
        struct span cell = span_head(cells[label->field], LONGEST_CELL);
        *end++ = cell.length;
        hash += cell.length + count;
        for (size_t at = 0; at < cell.length; at += WORD) {
            uint64_t word;
            memcpy(&word, cell.data + at, WORD);
            word &= htole64(UINT64_MAX >> 8 * (WORD - MIN(cell.length - at, WORD)));
            *end++ = word;
            hash = hash_integer(hash ^ word);
        }
    }
    keys->staged_words.count += (size_t)(end - start);
    keys->staged[keys->staged_count++] =
        (struct label_key){(uint32_t)first, (uint32_t)(end - start), (uint32_t)(hash >> 32)};
}

static bool is_staged_key(const struct label_keys *keys, const struct label_key *known,
                          const struct label_key *staged)
{
    uint64_t difference = 0;
    if (known->hash != staged->hash || known->length != staged->length)
        return false;
    for (size_t i = 0; i < known->length; i++)
        difference |=
            keys->words.items[known->start + i] ^ keys->staged_words.items[staged->start + i];
    return difference == 0;
}

static uint32_t find_or_add(struct label_keys *keys, const struct label_key *staged)
{
    size_t slot = staged->hash & (keys->slot_count - 1);
    for (; keys->slots[slot]; slot = (slot + 1) & (keys->slot_count - 1))
        if (LIKELY(is_staged_key(keys, &keys->keys.items[keys->slots[slot] - 1], staged)))
            return keys->slots[slot] - 1;
    *ARRAY_PUSH(&keys->keys) =
        (struct label_key){(uint32_t)keys->words.count, staged->length, staged->hash};
    for (size_t i = 0; i < staged->length; i++)
        *ARRAY_PUSH(&keys->words) = keys->staged_words.items[staged->start + i];
    keys->slots[slot] = (uint32_t)keys->keys.count;
    return keys->slots[slot] - 1;
}

void label_keys_resolve(struct label_keys *keys, uint32_t indexes[KEYS_AT_ONCE])
{
    if (UNLIKELY((keys->keys.count + KEYS_AT_ONCE) * SLOTS_PER_KEY >= keys->slot_count))
        grow_slots(keys);
    for (size_t i = 0; i < keys->staged_count; i++)
        indexes[i] = keys->slots[keys->staged[i].hash & (keys->slot_count - 1)];
    for (size_t i = 0; i < keys->staged_count; i++) {
        if (indexes[i] == 0)
            continue;
        const struct label_key *likely = &keys->keys.items[indexes[i] - 1];
        __builtin_prefetch(keys->words.items + likely->start);
        __builtin_prefetch(keys->words.items + likely->start + likely->length);
    }
    for (size_t i = 0; i < keys->staged_count; i++)
        indexes[i] = find_or_add(keys, &keys->staged[i]);
    keys->staged_count = keys->staged_words.count = 0;
}
