/* A growing byte string. Zero-initialise; once written to, `data` is NUL-terminated. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/attributes.h"
#include "base/span.h"

struct buffer {
    char *data;
    size_t length, capacity;
};

/* Makes room for `extra` more bytes and returns where they go; the caller adds to `length`. */
char *buffer_reserve(struct buffer *buffer, size_t extra) NEVER_NULL;

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char c);
void buffer_repeat(struct buffer *buffer, const char *text, size_t times);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* The contents, borrowed until the next write; "" when empty. */
const char *buffer_text(const struct buffer *buffer) NEVER_NULL;
struct span buffer_span(const struct buffer *buffer);

void buffer_clear(struct buffer *buffer);
/* Hands the contents to the caller, who frees them, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) NEVER_NULL;
void buffer_free(struct buffer *buffer);

/* A list of owned strings. Zero-initialise. */
struct strings {
    char **items;
    size_t count, capacity;
};

void strings_add(struct strings *list, const char *format, ...) PRINTF_LIKE(2, 3);
bool strings_contain(const struct strings *list, const char *text);
void strings_free(struct strings *list);
