/* Reads integers of either byte order from borrowed bytes. Every size and offset that comes from
 * the file goes through cursor_bytes. Past the end, reads give 0 and `overrun` stays set, so a
 * caller may read a whole structure and check once. */
#pragma once

#include <stdint.h>

#include "base/attributes.h"
#include "base/span.h"

struct cursor {
    struct span rest;
    bool big_endian;
    bool overrun;
};

/* The next `count` items of `size` bytes; empty if there are not so many. */
static ALWAYS_INLINE struct span cursor_bytes(struct cursor *cursor, uint64_t count, size_t size)
{
    uint64_t length;
    if (UNLIKELY(__builtin_mul_overflow(count, size, &length) || length > cursor->rest.length)) {
        cursor->overrun = true;
        cursor->rest.length = 0;
        return cursor->rest;
    }
    struct span taken = {cursor->rest.data, (size_t)length};
    cursor->rest = (struct span){span_end(taken), cursor->rest.length - taken.length};
    return taken;
}

static ALWAYS_INLINE void cursor_skip(struct cursor *cursor, uint64_t length)
{
    cursor_bytes(cursor, length, 1);
}

/* The next bytes as a cursor of their own. */
static ALWAYS_INLINE struct cursor cursor_part(struct cursor *cursor, uint64_t length)
{
    struct span part = cursor_bytes(cursor, length, 1);
    return (struct cursor){part, cursor->big_endian, cursor->overrun};
}

/* An unsigned integer of `size` bytes, 1 to 8. */
static ALWAYS_INLINE uint64_t cursor_integer(struct cursor *cursor, size_t size)
{
    struct span bytes = cursor_bytes(cursor, 1, size);
    uint64_t value = 0;
    if (UNLIKELY(bytes.length != size))
        return 0;
    memcpy(&value, bytes.data, size);
    if (cursor->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        value = __builtin_bswap64(value);
    return cursor->big_endian ? value >> (64 - 8 * size) : value;
}

static ALWAYS_INLINE uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_integer(cursor, 2);
}

static ALWAYS_INLINE uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_integer(cursor, 4);
}

static ALWAYS_INLINE uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_integer(cursor, 8);
}

/* The u64 at an offset from the cursor, which stays where it is; 0 if that is beyond the end. */
static ALWAYS_INLINE uint64_t cursor_u64_at(struct cursor cursor, uint64_t offset)
{
    cursor_skip(&cursor, offset);
    return cursor_u64(&cursor);
}

/* Text up to a NUL or the end. */
static ALWAYS_INLINE struct span cursor_text(struct cursor cursor)
{
    return span_head(cursor.rest,
                     cursor.rest.length ? strnlen(cursor.rest.data, cursor.rest.length) : 0);
}

/* A string in a feature section: a u32 padded length, then text. */
static ALWAYS_INLINE struct span cursor_string(struct cursor *cursor)
{
    uint32_t length = cursor_u32(cursor);
    return cursor_text(cursor_part(cursor, length));
}
