/* The line of dashes under SQL*Plus's headings, which says where each column lies. */
#pragma once

#include "base/buffer.h"

#define MAX_CELLS 40

struct ruler {
    size_t count;
    struct {
        size_t start, width;
    } columns[MAX_CELLS];
};

/* One row of a table, from any layout. The cells are trimmed and borrowed. */
struct cells {
    size_t count;
    struct span items[MAX_CELLS];
};

/* False if the line is no ruler. Columns beyond MAX_CELLS are left out. */
bool ruler_parse(struct span line, struct ruler *ruler);
void ruler_cut(const struct ruler *ruler, struct span line, struct cells *cells);

/* `line` with its tabs, which SQL*Plus prints by default, as spaces, and no leading form feed.
 * May borrow from `scratch`. */
struct span ruler_straighten(struct span line, struct buffer *scratch);

/* Empty if the row has no such cell. */
static inline struct span cell_at(const struct cells *cells, size_t index)
{
    return index < cells->count ? cells->items[index] : SPAN("");
}
