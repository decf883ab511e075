#include "parsers/table/csv_keys.h"

#define WORD sizeof(uint64_t)
#define SLOTS_PER_KEY 8
#define MOST_KEYS 65536
#define MOST_WORDS ((size_t)1 << 19)
/* More than a label keeps, also when a mark that defuses it is taken off. */
#define LONGEST_CELL ((size_t)VALUE_LIMIT + WORD)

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

void label_keys_reserve(struct label_keys *keys, size_t count, size_t words)
{
    count += keys->keys.count;
    words += keys->words.count + 1;
    if (count > keys->keys.capacity)
        keys->keys.items =
            xgrow(keys->keys.items, &keys->keys.capacity, count, sizeof *keys->keys.items);
    if (words > keys->words.capacity)
        keys->words.items = xgrow(keys->words.items, &keys->words.capacity, words, WORD);
    while (count * SLOTS_PER_KEY >= keys->slot_count)
        grow_slots(keys);
}

uint32_t label_key_of_cells(struct label_keys *keys, const struct csv_layout *layout,
                            const struct span *cells)
{
    label_keys_reserve(keys, 1, layout->labels.count * (LONGEST_CELL / WORD + 2));
    struct key_draft draft = label_key_begin(keys);
    for (size_t i = 0; i < layout->labels.count; i++) {
        struct span cell = span_head(cells[layout->labels.items[i].field], LONGEST_CELL);
        label_key_add_word(&draft, cell.length);
        if (cell.length > 0)
            label_key_add_text(&draft, cell.data, cell.length);
    }
    return label_key_finish(keys, draft, KEY_OF_CELLS);
}
