/* Eight bytes at a time. Loads may reach past the text, into its padding. */
#pragma once

#include <stdint.h>

#include "base/attributes.h"
#include "base/span.h"
#include "base/words.h"

/* The top bit of each byte that is not zero. */
static ALWAYS_INLINE uint64_t nonzero_bytes(uint64_t word)
{
    return (((word & EVERY_BYTE(0x7f)) + EVERY_BYTE(0x7f)) | word) & EVERY_BYTE(0x80);
}

static ALWAYS_INLINE uint64_t bytes_equal_to(uint64_t word, char byte)
{
    return nonzero_bytes(word ^ EVERY_BYTE(byte)) ^ EVERY_BYTE(0x80);
}

static ALWAYS_INLINE uint64_t non_digits(uint64_t word)
{
    return bytes_above_nine(word ^ EVERY_BYTE('0'));
}

/* The bytes before the first marked one: 0 to 8. */
static ALWAYS_INLINE unsigned bytes_before(uint64_t marks)
{
    return marks ? (unsigned)__builtin_ctzll(marks) / 8 : 8;
}

/* The bytes after the last marked one: 0 to 8. */
static ALWAYS_INLINE unsigned bytes_after(uint64_t marks)
{
    return marks ? (unsigned)__builtin_clzll(marks) / 8 : 8;
}

/* The number in a word's first `count` bytes (1 to 8), which are digits. */
static ALWAYS_INLINE int64_t digits_value(uint64_t word, unsigned count)
{
    return (int64_t)join_digits((word << (-8 * count & 63)) & EVERY_BYTE(0x0f));
}

static const int64_t powers_of_ten[] = {1,      10,      100,      1000,      10000,
                                        100000, 1000000, 10000000, 100000000, 1000000000};

/* Reads up to 16 digits, stopping at `end`, and returns how many. */
static ALWAYS_INLINE unsigned scan_digits(const char *text, const char *end, int64_t *value)
{
    uint64_t word = load_word(text);
    unsigned count = (unsigned)MIN(bytes_before(non_digits(word)), end - text);
    *value = count ? digits_value(word, count) : 0;
    if (LIKELY(count < 8))
        return count;
    word = load_word(text + 8);
    unsigned more = (unsigned)MIN(bytes_before(non_digits(word)), end - text - 8);
    if (more)
        *value = *value * powers_of_ten[more] + digits_value(word, more);
    return count + more;
}

/* Reads an optional ".ddd" as nanoseconds, and returns where it ends. */
static ALWAYS_INLINE const char *scan_fraction(const char *text, const char *end, int64_t *ns,
                                               uint8_t *decimals)
{
    *ns = 0;
    *decimals = 0;
    if (text >= end || *text != '.')
        return text;
    unsigned count = scan_digits(text + 1, end, ns);
    if (count == 0 || count > 9)
        return text;
    *ns *= powers_of_ten[9 - count];
    *decimals = (uint8_t)count;
    return text + 1 + count;
}

static ALWAYS_INLINE const char *scan_spaces(const char *text, const char *end)
{
    for (unsigned count = 8; count == 8 && text < end; text += count)
        count = bytes_before(nonzero_bytes(load_word(text) ^ EVERY_BYTE(' ')));
    return MIN(text, end);
}
