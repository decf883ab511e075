/* Options as the user gave them. Commands and formats each declare a table of the options they
 * take and look the values up by name. All strings are borrowed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/problem.h"

/* Tables end in a row of zeros. Names are spelled with hyphens; users may type underscores. */
struct option_spec {
    const char *name;
    char letter;          /* the short form, or 0 */
    const char *argument; /* "DIR", or the choices as "a|b"; NULL for a flag */
    const char *help;     /* one short line */
};

struct setting {
    const char *name, *value; /* a flag's value is "" */
};

/* Zero-initialise; free(.items). In the order given. */
struct settings {
    struct setting *items;
    size_t count, capacity;
};

/* The last value given, or NULL. `settings` may be NULL. */
const char *settings_get(const struct settings *settings, const char *name);

/* Every value in turn, then NULL. Start *cursor at 0. */
const char *settings_next(const struct settings *settings, const char *name, size_t *cursor);

/* These leave *value alone if the option is absent, and fail if it is malformed or out of range. */
bool settings_integer(const struct settings *settings, const char *name, int64_t low, int64_t high,
                      int64_t *value, struct problem *problem) MUST_CHECK;
bool settings_real(const struct settings *settings, const char *name, double low, double high,
                   double *value, struct problem *problem) MUST_CHECK;
/* A positive length of time, in ns. */
bool settings_duration(const struct settings *settings, const char *name, int64_t *ns,
                       struct problem *problem) MUST_CHECK;
