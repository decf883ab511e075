/* Text eight bytes at a time, in a 64-bit word whose lowest byte is the first. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "base/attributes.h"

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

/* All eight bytes must be readable. */
static ALWAYS_INLINE uint64_t load_word(const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return le64toh(word);
}

/* `digits` is text with '0' taken off each byte. Sets the top bit of each that was no digit. */
static ALWAYS_INLINE uint64_t bytes_above_nine(uint64_t digits)
{
    return (((digits & EVERY_BYTE(0x7f)) + EVERY_BYTE(0x80 - 10)) | digits) & EVERY_BYTE(0x80);
}

/* The number that eight digits from 0 to 9 spell. Each multiplication adds neighbours: pairs of
 * digits, then of pairs, then of those. */
static ALWAYS_INLINE uint64_t join_digits(uint64_t digits)
{
    digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}
