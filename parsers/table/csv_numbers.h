/* Numbers as programs, spreadsheets and people write them: 1234.5, 1.234,5, 1 234,5, 1.2E+3, 5 ms.
 */
#pragma once

#include <stdint.h>

#include "base/attributes.h"
#include "base/span.h"

enum cell_status {
    CELL_OK,
    CELL_MISSING, /* empty, or a word for "no value" */
    CELL_BAD,
    CELL_AMBIGUOUS, /* 1,234 or 05/01/2024, where nothing says how to read it */
    CELL_FRACTION,  /* in a column that must be whole */
};

/* What a cell shows by itself. */
struct number_shape {
    bool is_number;
    char decimal_mark;   /* '.' or ',' if the cell leaves no doubt which it is; else 0 */
    char ambiguous_mark; /* its only mark, if that may as well separate thousands; else 0 */
    bool has_mark;
    int decimals;    /* digits after the last mark */
    int64_t unit_ns; /* of a unit written beside it, or 0 */
};

struct number_shape csv_number_shape(struct span cell);
bool csv_is_missing(struct span cell);

#define MAX_EXACT_DECIMALS 9

struct number_format {
    int64_t scale;                         /* 0 if each cell must name its unit */
    char decimal_mark, thousands_mark;     /* how to read an ambiguous mark; 0 if unknown */
    bool is_time;                          /* a cell may name a unit of its own, or be H:MM:SS */
    bool whole;                            /* refuse fractions, which would be lost */
    int64_t steps[MAX_EXACT_DECIMALS + 1]; /* scale / 10^i where that is whole, else 0 */
};

void number_format_set_scale(struct number_format *format, int64_t scale);

enum cell_status csv_parse_unusual_number(struct span cell, const struct number_format *format,
                                          int64_t *value);

/* The cell's value times the scale, rounded to nearest. */
static ALWAYS_INLINE enum cell_status
csv_parse_number(struct span cell, const struct number_format *format, int64_t *value)
{
    const size_t most_digits = 19;
    uint64_t digits = 0;
    size_t at = 0, decimals = 0;
    for (; at < cell.length && is_digit(cell.data[at]); at++)
        digits = digits * 10 + (uint64_t)(cell.data[at] - '0');
    if (at > 0 && at < cell.length && cell.data[at] == format->decimal_mark && format->decimal_mark)
        for (at++; at < cell.length && is_digit(cell.data[at]); at++, decimals++)
            digits = digits * 10 + (uint64_t)(cell.data[at] - '0');
    if (LIKELY(at == cell.length && at > 0 && at <= most_digits && decimals <= MAX_EXACT_DECIMALS &&
               format->steps[decimals] &&
               !__builtin_mul_overflow(digits, format->steps[decimals], value)))
        return CELL_OK;
    return csv_parse_unusual_number(cell, format, value);
}
