/* The distinct combinations of label cells that a thread has seen. Rows share few of them, so each
 * is turned into a set of labels once, and a row costs one look-up. */
#pragma once

#include "parsers/table/csv_layout.h"

/* Look-ups wait for memory, so they are made this many at a time, and their waits overlap. */
#define KEYS_AT_ONCE 32

struct label_key {
    uint32_t start, length; /* in `words` */
    uint32_t hash;
    set_id set; /* for the reader to fill in; EMPTY_SET until then */
};

/* Zero-initialise. */
struct label_keys {
    ARRAY(struct label_key) keys;
    ARRAY(uint64_t) words; /* for each cell its length, then its text padded with zeros */
    uint32_t *slots;       /* 1 + an index in `keys`, or 0 */
    size_t slot_count;

    struct label_key staged[KEYS_AT_ONCE]; /* whose words are in staged_words */
    size_t staged_count;
    ARRAY(uint64_t) staged_words;
};

/* Notes a row's cells, of at most KEYS_AT_ONCE rows. It reads up to 8 bytes after each cell that is
 * not empty. */
void label_keys_stage(struct label_keys *keys, const struct csv_layout *layout,
                      const struct span *cells);
/* Writes the index of each staged row's key, adding those that are new. */
void label_keys_resolve(struct label_keys *keys, uint32_t indexes[KEYS_AT_ONCE]);

/* Forgets all keys if they have grown many, as with a column of unique ids. */
void label_keys_trim(struct label_keys *keys);
void label_keys_free(struct label_keys *keys);

/* Takes the next cell off a key's words; they are in the order of the layout's labels. */
struct span label_key_take_cell(const uint64_t **words);
