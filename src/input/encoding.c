/* UTF-16, byte-order marks, bare-CR line ends and no-break spaces, as stages of a feed. */
#include <stdint.h>

#include "base/alloc.h"
#include "input/feed.h"

#define SNIFF_BYTES ((size_t)64 << 10)
#define REPLACEMENT_CHARACTER 0xfffd
#define NO_BREAK_SPACE "\xc2\xa0"

struct utf16 {
    bool big_endian;
    struct buffer decoded;
    size_t given; /* of `decoded` */
};

static uint32_t unit_at(const struct utf16 *utf16, const char *bytes)
{
    uint32_t first = (unsigned char)bytes[0], second = (unsigned char)bytes[1];
    return utf16->big_endian ? first << 8 | second : second << 8 | first;
}

static void put_utf8(struct buffer *out, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_putc(out, (char)(leads[more] | code >> (6 * more)));
    while (more-- > 0)
        buffer_putc(out, (char)(0x80 | (code >> (6 * more) & 0x3f)));
}

static bool is_surrogate(uint32_t unit, uint32_t first)
{
    return unit >= first && unit < first + 0x400;
}

/* Decodes what `below` has ready, which is at least one character unless it has ended. */
static void decode_utf16(struct utf16 *utf16, struct feed *below)
{
    struct span bytes = feed_peek(below, 2);
    if (bytes.length >= 2 && is_surrogate(unit_at(utf16, bytes.data), 0xd800))
        bytes = feed_peek(below, 4);
    size_t at = 0;
    for (; at + 2 <= bytes.length; at += 2) {
        uint32_t code = unit_at(utf16, bytes.data + at);
        bool opens_pair = is_surrogate(code, 0xd800), has_next = at + 4 <= bytes.length;
        if (opens_pair && !has_next && at > 0)
            break;
        if (opens_pair && has_next && is_surrogate(unit_at(utf16, bytes.data + at + 2), 0xdc00)) {
            at += 2;
            code = 0x10000 + ((code - 0xd800) << 10) + (unit_at(utf16, bytes.data + at) - 0xdc00);
        } else if (opens_pair || is_surrogate(code, 0xdc00)) {
            code = REPLACEMENT_CHARACTER;
        }
        put_utf8(&utf16->decoded, code);
    }
    feed_skip(below, at);
}

static size_t fill_from_utf16(struct feed *feed, char *into, size_t size)
{
    struct utf16 *utf16 = feed->state;
    if (utf16->given == utf16->decoded.length) {
        buffer_clear(&utf16->decoded);
        utf16->given = 0;
        decode_utf16(utf16, feed->below);
    }
    struct span ready = span_head(span_skip(buffer_span(&utf16->decoded), utf16->given), size);
    memcpy(into, ready.data, ready.length);
    utf16->given += ready.length;
    return ready.length;
}

static void release_utf16(struct feed *feed)
{
    struct utf16 *utf16 = feed->state;
    buffer_free(&utf16->decoded);
    free(utf16);
}

static struct feed *stack_utf16(struct feed *below, bool big_endian)
{
    struct utf16 *utf16 = xcalloc(1, sizeof *utf16);
    utf16->big_endian = big_endian;
    struct feed *feed = feed_stack(below, fill_from_utf16);
    feed->state = utf16;
    feed->release = release_utf16;
    return feed;
}

static size_t fill_unchanged(struct feed *feed, char *into, size_t size)
{
    return feed_read(feed->below, into, size);
}

static size_t fill_with_newlines(struct feed *feed, char *into, size_t size)
{
    size_t got = feed_read(feed->below, into, size);
    for (size_t i = 0; i < got; i++)
        if (into[i] == '\r')
            into[i] = '\n';
    return got;
}

static size_t fill_with_plain_spaces(struct feed *feed, char *into, size_t size)
{
    struct span bytes = feed_peek(feed->below, 2), rest = bytes;
    /* A last byte may be half of one, so it waits for the next. */
    size_t kept = bytes.length > 1, given = 0;
    while (rest.length > kept && given < size) {
        if (span_eat(&rest, NO_BREAK_SPACE)) {
            into[given++] = ' ';
        } else {
            into[given++] = rest.data[0];
            rest = span_skip(rest, 1);
        }
    }
    feed_skip(feed->below, bytes.length - rest.length);
    return given;
}

/* Without a mark, UTF-16 shows as ASCII with a zero in every other byte. */
static bool is_unmarked_utf16(struct span bytes, size_t zero_at)
{
    enum { UNITS = 8 };
    if (bytes.length < 2 * UNITS)
        return false;
    for (size_t i = 0; i < 2 * UNITS; i += 2)
        if (bytes.data[i + zero_at] != 0 || (signed char)bytes.data[i + 1 - zero_at] < '\t')
            return false;
    return true;
}

static struct feed *decode_characters(struct feed *feed, bool patient)
{
    struct span start = feed_peek(feed, patient ? 16 : 3);
    if (span_starts(start, "\xef\xbb\xbf")) {
        feed_skip(feed, 3);
        return feed_stack(feed, fill_unchanged);
    }
    bool big_endian = span_starts(start, "\xfe\xff");
    if (big_endian || span_starts(start, "\xff\xfe")) {
        feed_skip(feed, 2);
        return stack_utf16(feed, big_endian);
    }
    big_endian = is_unmarked_utf16(start, 0);
    return big_endian || is_unmarked_utf16(start, 1) ? stack_utf16(feed, big_endian) : feed;
}

static bool has_bare_returns(struct span text)
{
    const char *first = span_find(text, "\r");
    return first && first + 1 < span_end(text) && !span_find(text, "\n");
}

/* A web page or an e-mail keeps a run of spaces by making some of them no-break ones. One that
 * stands alone may be part of a name. */
static bool has_no_break_padding(struct span text)
{
    return span_find(text, NO_BREAK_SPACE " ") || span_find(text, " " NO_BREAK_SPACE) ||
           span_find(text, NO_BREAK_SPACE NO_BREAK_SPACE);
}

struct feed *feed_decode_text(struct feed *feed, bool patient)
{
    feed = decode_characters(feed, patient);
    if (!patient)
        return feed;
    struct span start = span_head(feed_peek(feed, SNIFF_BYTES), SNIFF_BYTES);
    if (start.length == 0 || memchr(start.data, '\0', start.length))
        return feed;
    if (has_bare_returns(start))
        feed = feed_stack(feed, fill_with_newlines);
    return has_no_break_padding(start) ? feed_stack(feed, fill_with_plain_spaces) : feed;
}
