/* The rows of SystemTap's and DTrace's tables: "128 |@@@@   12". A row shows only its lower edge,
 * so each becomes a bin when the next one is seen. */
#pragma once

#include "parsers/histogram/bins.h"

/* "value |----- count" and "value ---- Distribution ---- count", trimmed. */
bool is_systemtap_header(struct span line);
bool is_dtrace_header(struct span line);

/* Zero-initialise for each table. */
struct value_rows {
    bool held; /* `row` waits for its upper edge */
    struct bin row;
    bool after_gap;
    int64_t step; /* between the last two neighbours; 0 if unknown */
    bool linear;  /* some row is not where doubling would put it */
};

/* If the trimmed `line` is a row or a "~", appends the bins that it completes to *out. */
bool value_rows_take(struct value_rows *rows, struct span line, struct bins *out);
/* Appends the last row, if it is still held, and makes `rows` ready for another table. */
void value_rows_finish(struct value_rows *rows, struct bins *out);
