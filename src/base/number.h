/* Strict number parsing, free of the locale. `take_*` reads from the front of *text and steps
 * over what it read; `parse_*` requires the whole text. All fail, changing nothing, on empty
 * input and on overflow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/span.h"

/* Digits with an optional leading '-'. */
bool take_integer(struct span *text, int64_t *value);
bool parse_integer(struct span text, int64_t *value);

/* Digits only; the full unsigned range. */
bool take_unsigned(struct span *text, uint64_t *value);

/* Hexadecimal digits with an optional "0x". */
bool take_hex(struct span *text, uint64_t *value);

/* A decimal such as "-12", "1.5", ".5" or "1.2E+10", times `scale` (positive), rounded to
 * nearest in integer arithmetic: "1.25" with scale 1000000 is 1250000. */
bool take_decimal(struct span *text, int64_t scale, int64_t *value);
bool parse_decimal(struct span text, int64_t scale, int64_t *value);

/* a * b / c rounded to nearest, without overflow in between; saturates. Needs a, b >= 0, c > 0. */
int64_t scale_rounded(int64_t a, int64_t b, int64_t c);

/* Division that rounds towards minus infinity. Needs divisor > 0. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

/* a + b, or INT64_MAX if that is less. Needs b >= 0. */
static inline int64_t saturating_add(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* The greatest; the other number if one is 0. */
static inline int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

/* Rising order, for sort_array. */
int compare_integers(const void *a, const void *b); /* of int64_t */
int compare_doubles(const void *a, const void *b);
