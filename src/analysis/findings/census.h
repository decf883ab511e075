/* Which labels the rows of interest carry, compared with all rows: attribution within a sample. */
#pragma once

#include "analysis/findings/samples.h"

/* Rows that share a label set or a value: all of them, and the marked ones. */
struct party {
    uint32_t key;
    struct tally all, marked;
};

/* Zero-initialise, add rows, release with census_free. */
struct census {
    ARRAY(struct party) parties; /* in order of first appearance */
    struct map index;
    struct tally all, marked;
};

void census_add(struct census *census, const struct sample *row, bool marked);
void census_free(struct census *census);
/* A new census whose keys are the values of one dimension. */
struct census census_by(const struct census *census, const struct labels *labels, dimension dim);

/* One value, or two together. */
struct suspect {
    value_id values[2]; /* the second may be NO_VALUE */
    struct tally all, marked;
};

struct suspects {
    struct suspect *items;
    size_t count, capacity;
};

/* The values and pairs that hold at least `share` of the marked rows or of their time. Single
 * values come first, the most telling dimension first. The caller frees `items`. */
struct suspects census_suspects(const struct census *census, const struct labels *labels,
                                double share);

bool suspect_matches(const struct suspect *suspect, const struct labels *labels, set_id set);

/* The value that holds nearly all marked rows but far from all rows, or NO_VALUE. */
value_id census_culprit(const struct census *census, const struct labels *labels);
