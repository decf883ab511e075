/* Output too long to hold: text gathers in a buffer and goes to a stream in large pieces. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/buffer.h"

/* What is left in `text` at the end is the caller's to write, and the stream's error to check. */
struct text_stream {
    struct buffer text;
    FILE *file;
};

/* Call between rows. */
void text_stream_drain(struct text_stream *stream);

void put_integer(struct buffer *out, int64_t value);
/* A comma, and the value unless it is `none`. */
void put_csv_integer(struct buffer *out, int64_t value, int64_t none);
/* value / 10^decimals, exactly, with no trailing zeros beyond the first `least` decimals. */
void put_decimal(struct buffer *out, int64_t value, int decimals, int least);
