#include "parsers/histogram/hdr_decode.h"

#include <math.h>

#define ZLIB_CONST
#include <zlib.h>

/* Bits 4 to 7 of a cookie hold the size of a count. */
#define COOKIE(word) ((word) & ~UINT64_C(0xf0))
enum {
    V0_PLAIN = 0x1c849308,
    V0_PACKED = 0x1c849309,
    V1_PLAIN = 0x1c849301,
    V1_PACKED = 0x1c849302,
    V2_PLAIN = 0x1c849303,
    V2_PACKED = 0x1c849304,
    FLOATING_PACKED = 0x0c72124f,
};

/* Five digits over the whole 64-bit range, at nine bytes a count, stay below this. */
#define PLAIN_LIMIT ((size_t)64 << 20)

static const char cut_short[] = "the histogram is cut short";

static int base64_digit(char c)
{
    if (is_letter(c))
        return c >= 'a' ? c - 'a' + 26 : c - 'A';
    if (is_digit(c))
        return c - '0' + 52;
    return c == '+' ? 62 : c == '/' ? 63 : -1;
}

static bool decode_base64(struct span text, struct buffer *out)
{
    buffer_clear(out);
    uint32_t bits = 0;
    int held = 0;
    for (size_t i = 0; i < text.length && text.data[i] != '='; i++) {
        int digit = base64_digit(text.data[i]);
        if (digit < 0)
            return false;
        bits = (bits & 0xff) << 6 | (uint32_t)digit;
        held += 6;
        if (held >= 8) {
            held -= 8;
            buffer_putc(out, (char)(bits >> held));
        }
    }
    return true;
}

/* Reads past the end give 0 and set `overrun`. */
struct cursor {
    struct span rest;
    bool overrun;
};

static uint64_t take_big_endian(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor->overrun |= cursor->rest.length < size;
    for (size_t i = 0; i < size && !cursor->overrun; i++)
        value = value << 8 | (unsigned char)cursor->rest.data[i];
    cursor->rest = span_skip(cursor->rest, size);
    return value;
}

/* LEB128 whose ninth byte gives all its eight bits, then ZigZag. */
static int64_t take_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        uint64_t byte = take_big_endian(cursor, 1);
        value |= (shift == 56 ? byte : byte & 0x7f) << shift;
        if (shift == 56 || byte < 0x80)
            break;
    }
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

static const char *inflate_all(struct span packed, struct buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)packed.data, .avail_in = (uInt)packed.length};
    if (inflateInit(&stream) != Z_OK)
        die_out_of_memory();
    buffer_clear(out);
    int status = Z_OK;
    while (status == Z_OK && out->length < PLAIN_LIMIT) {
        uInt room = 1 << 16;
        stream.next_out = (Bytef *)buffer_reserve(out, room);
        stream.avail_out = room;
        status = inflate(&stream, Z_NO_FLUSH);
        out->length += room - stream.avail_out;
    }
    inflateEnd(&stream);
    if (status == Z_MEM_ERROR)
        die_out_of_memory();
    if (status == Z_OK)
        return "the histogram inflates to more than 64 MiB";
    return status == Z_STREAM_END ? NULL : "the histogram's compressed data is damaged";
}

struct layout {
    int half_bits;    /* each doubling has 2^half_bits counts */
    int unit_bits;    /* the narrowest bin is 2^unit_bits wide */
    size_t word_size; /* of a count; 0 for varints */
};

static const char *read_header(struct cursor *cursor, struct layout *layout, double *ratio)
{
    uint64_t cookie = take_big_endian(cursor, 4), payload = UINT64_MAX;
    bool is_v0 = COOKIE(cookie) == V0_PLAIN;
    if (!is_v0 && COOKIE(cookie) != V1_PLAIN && COOKIE(cookie) != V2_PLAIN)
        return "the histogram's encoding is not V0, V1 or V2";
    if (!is_v0) {
        payload = take_big_endian(cursor, 4);
        take_big_endian(cursor, 4); /* the normalising offset, already undone by the writer */
    }
    uint64_t digits = take_big_endian(cursor, 4), lowest = take_big_endian(cursor, 8);
    take_big_endian(cursor, 8); /* the highest value */
    uint64_t ratio_bits = take_big_endian(cursor, 8);
    *ratio = 1;
    if (!is_v0)
        memcpy(ratio, &ratio_bits, sizeof *ratio);
    if (cursor->overrun || (!is_v0 && payload > cursor->rest.length))
        return cut_short;
    cursor->rest = span_head(cursor->rest, payload);

    layout->word_size = COOKIE(cookie) == V2_PLAIN ? 0 : cookie >> 4 & 0xf;
    bool has_size = layout->word_size == 2 || layout->word_size == 4 || layout->word_size == 8;
    if (digits > 5 || (COOKIE(cookie) != V2_PLAIN && !has_size))
        return "the histogram's header is damaged";
    static const int half_bits[] = {0, 4, 7, 10, 14, 17}; /* ceil(log2(2 * 10^digits)) - 1 */
    layout->half_bits = half_bits[digits];
    layout->unit_bits = 63 - __builtin_clzll(lowest | 1);
    return NULL;
}

/* With 2 digits, half_bits is 7: indexes 0 to 255 are one unit wide, 256 to 383 are two wide and
 * start at 256, 384 to 511 are four wide and start at 512, and so on. */
static bool add_bin(struct bins *bins, const struct layout *layout, int64_t index, int64_t count)
{
    int64_t half = INT64_C(1) << layout->half_bits;
    int64_t doubling = MAX(index / half - 1, 0), step = index - doubling * half;
    int64_t shift = doubling + layout->unit_bits;
    if (shift + layout->half_bits > 61 || count < 0 || count > COUNT_MAX)
        return false;
    bins_add(bins, step << shift, (step + 1) << shift, count);
    return true;
}

static const char *read_counts(struct cursor *cursor, const struct layout *layout,
                               struct bins *bins)
{
    for (int64_t index = 0; cursor->rest.length > 0; index++) {
        int64_t count = layout->word_size ? (int64_t)take_big_endian(cursor, layout->word_size)
                                          : take_varint(cursor);
        if (cursor->overrun)
            return cut_short;
        if (count < 0 && count > INT32_MIN && !layout->word_size)
            index += -count - 1; /* a run of empty bins */
        else if (count != 0 && !add_bin(bins, layout, index, count))
            return "the histogram holds an impossible count or value";
    }
    return NULL;
}

bool hdr_has_cookie(struct span base64)
{
    return span_starts(base64, "HIST") || span_starts(base64, "DHIST");
}

const char *hdr_decode(struct hdr_decoder *decoder, struct span base64)
{
    decoder->bins.count = 0;
    if (!decode_base64(base64, &decoder->packed))
        return "the histogram is not base64";
    struct cursor cursor = {buffer_span(&decoder->packed)};
    uint64_t cookie = take_big_endian(&cursor, 4);
    bool floating = cookie == FLOATING_PACKED;
    if (floating) {
        cursor.rest = span_skip(cursor.rest, 12);
        cookie = take_big_endian(&cursor, 4);
    }
    if (COOKIE(cookie) != V0_PACKED && COOKIE(cookie) != V1_PACKED && COOKIE(cookie) != V2_PACKED)
        return "the histogram's encoding is not V0, V1 or V2";
    uint64_t length = take_big_endian(&cursor, 4);
    if (cursor.overrun || length > cursor.rest.length)
        return cut_short;
    const char *fault = inflate_all(span_head(cursor.rest, length), &decoder->plain);
    if (fault)
        return fault;

    struct layout layout;
    cursor = (struct cursor){buffer_span(&decoder->plain)};
    fault = read_header(&cursor, &layout, &decoder->ratio);
    if (fault)
        return fault;
    if (!floating)
        decoder->ratio = 1;
    if (!isnormal(decoder->ratio) || decoder->ratio < 0)
        return "the histogram's header is damaged";
    return read_counts(&cursor, &layout, &decoder->bins);
}

void hdr_decoder_free(struct hdr_decoder *decoder)
{
    buffer_free(&decoder->packed);
    buffer_free(&decoder->plain);
    free(decoder->bins.items);
}
