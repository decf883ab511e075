/* The distinct combinations of label cells that a thread has seen. Rows share few of them, so each
 * is turned into a set of labels once, and a row costs one look-up. Rows with one key have the same
 * labels; the reverse need not hold. */
#pragma once

#include <endian.h>

#include "parsers/table/csv_layout.h"

struct label_key {
    uint32_t start, length; /* in `words` */
    uint32_t hash;
    set_id set; /* for the reader to fill in; EMPTY_SET until then */
};

/* Zero-initialise. */
struct label_keys {
    ARRAY(struct label_key) keys;
    ARRAY(uint64_t) words;
    uint32_t *slots; /* 1 + an index in `keys`, or 0 */
    size_t slot_count;
};

/* A key being written after the last one in `words`. */
struct key_draft {
    uint64_t *start, *end, hash;
};

/* Makes room for so many more keys and words. */
void label_keys_reserve(struct label_keys *keys, size_t count, size_t words);

/* `form` keeps apart keys whose words were put together in different ways. */
enum key_form { KEY_OF_CELLS, KEY_OF_RAW_TEXT };

static ALWAYS_INLINE struct key_draft label_key_begin(const struct label_keys *keys)
{
    uint64_t *start = keys->words.items + keys->words.count;
    return (struct key_draft){start, start};
}

static ALWAYS_INLINE void label_key_add_word(struct key_draft *draft, uint64_t word)
{
    *draft->end++ = word;
    draft->hash = (draft->hash ^ draft->hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Adds text that is not empty, padded with zeros. It reads up to 8 bytes after the text. */
static ALWAYS_INLINE void label_key_add_text(struct key_draft *draft, const char *text,
                                             size_t length)
{
    uint64_t word;
    for (; length > sizeof word; length -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        label_key_add_word(draft, word);
    }
    memcpy(&word, text, sizeof word);
    label_key_add_word(draft, word & htole64(UINT64_MAX >> 8 * (sizeof word - length)));
}

/* The index of the key, which is added if it is new. */
static ALWAYS_INLINE uint32_t label_key_finish(struct label_keys *keys, struct key_draft draft,
                                               enum key_form form)
{
    uint32_t hash = (uint32_t)(hash_integer(draft.hash) >> 33) | (uint32_t)form << 31;
    uint32_t length = (uint32_t)(draft.end - draft.start);
    size_t slot = hash & (keys->slot_count - 1);
    for (; keys->slots[slot]; slot = (slot + 1) & (keys->slot_count - 1)) {
        const struct label_key *known = &keys->keys.items[keys->slots[slot] - 1];
        if (UNLIKELY(known->hash != hash || known->length != length))
            continue;
        uint64_t difference = 0;
        for (size_t i = 0; i < length; i++)
            difference |= keys->words.items[known->start + i] ^ draft.start[i];
        if (LIKELY(difference == 0))
            return keys->slots[slot] - 1;
    }
    keys->keys.items[keys->keys.count++] =
        (struct label_key){(uint32_t)keys->words.count, length, hash};
    keys->words.count += length;
    keys->slots[slot] = (uint32_t)keys->keys.count;
    return keys->slots[slot] - 1;
}

/* The index of the key of a row's cells, which have TEXT_PADDING after them. */
uint32_t label_key_of_cells(struct label_keys *keys, const struct csv_layout *layout,
                            const struct span *cells);

/* Forgets all keys if they have grown many, as with a column of unique ids. */
void label_keys_trim(struct label_keys *keys);
void label_keys_free(struct label_keys *keys);
