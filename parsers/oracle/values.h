/* Numbers and dates as Oracle's clients print them, in whatever language and territory. */
#pragma once

#include <stdint.h>

#include "base/span.h"

/* A rounded figure: `step` is what its last digit is worth, and 0 if it is exact. */
struct amount {
    int64_t value, step;
};

/* Takes "1,234.5", "1.234,5", ".5" or "7.0E+08" off the front of *text, times `scale`. Reports
 * print at most two decimals, so a lone separator before three digits groups thousands. */
bool take_amount(struct span *text, int64_t scale, struct amount *amount);

/* Finds the next date with a time in *text, and steps over it: "02-Mar-21 10:00:07" with the
 * month in a European language or as a number, "02-MAR-21 10.00.07.123 AM", "02.03.2021 10:00" or
 * "2021-03-02 10:00". Two-digit fields are day, month, year, or the reverse with `year_first`. */
bool find_date(struct span *text, bool year_first, int64_t *local);
