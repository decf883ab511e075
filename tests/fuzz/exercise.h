/* The whole way from bytes to text, for the fuzzers and the property tests. */
#pragma once

#include "base/buffer.h"

struct trial {
    const char *name;   /* some formats look at it */
    const char *format; /* NULL detects it */
    size_t piece;       /* as for source_from_memory */
    unsigned workers;
    bool draw; /* also make the pictures and the page */
};

/* Appends the report as JSON and text and returns true, or the error and returns false. */
bool exercise(struct buffer *out, struct span bytes, struct trial trial);
