/* The pieces that summary.json and compare.json are written with. Each appends to `out`; `before`
 * is the punctuation in front of a member. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* ABSENT and OPEN_END are written as null. */
void put_json_integer(struct buffer *out, int64_t value);
void put_json_texts(struct buffer *out, const char *const *texts, size_t count);

/* This one always follows another member, and `name` needs no escaping. */
void put_integer_member(struct buffer *out, const char *name, int64_t value);
void put_text_member(struct buffer *out, const char *before, const char *name, const char *text);
