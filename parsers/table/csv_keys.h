/* The distinct combinations of label cells that a thread has seen. Rows share few of them, so each
 * is turned into a set of labels once, and a row costs one look-up. */
#pragma once

#include "parsers/table/csv_layout.h"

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
};

/* The index of the key of a row's cells, which is added if it is new. Up to 8 bytes after each
 * cell that is not empty are read. */
uint32_t label_keys_find(struct label_keys *keys, const struct csv_layout *layout,
                         const struct span *cells);

/* Forgets all keys if they have grown many, as with a column of unique ids. */
void label_keys_trim(struct label_keys *keys);
void label_keys_free(struct label_keys *keys);

/* Takes the next cell off a key's words; they are in the order of the layout's labels. */
struct span label_key_take_cell(const uint64_t **words);
