#include "base/escape.h"

#include <stdint.h>

#include "base/attributes.h"

struct character {
    uint32_t code;
    size_t length;
    bool printable; /* valid UTF-8, and nothing that steers a terminal or reorders text */
};

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

static struct character decode(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    struct character invalid = {bytes[0], 1, false};
    if (bytes[0] < 0x80)
        return (struct character){bytes[0], 1, !is_control(bytes[0])};
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return invalid;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ||
        is_control(code))
        return invalid;
    return (struct character){code, length, true};
}

/* Copies `text`, spelling out what is not printable. `replace` may write a character in another
 * way, and then returns true. */
static void transcribe(struct buffer *out, const char *text, const char *backslash,
                       bool (*replace)(struct buffer *out, uint32_t code))
{
    buffer_reserve(out, 0);
    while (*text) {
        struct character c = decode(text);
        if (!c.printable)
            buffer_printf(out, "%sx%02x", backslash, c.code);
        else if (!replace || !replace(out, c.code))
            buffer_append(out, text, c.length);
        text += c.length;
    }
}

static bool replace_symbol(struct buffer *out, uint32_t code)
{
    static const struct {
        uint32_t code;
        const char *ascii;
    } symbols[] = {{0xb5, "u"},   {0xb7, "|"},   {0xd7, "x"},    {0xb1, "+/-"},  {0x2026, "..."},
                   {0x2013, "-"}, {0x2014, "-"}, {0x2192, "->"}, {0x2264, "<="}, {0x2265, ">="},
                   {0x2248, "~"}, {0x2212, "-"}, {0x2190, "<-"}, {0x221e, "inf"}};
    for (size_t i = 0; code >= 0x80 && i < COUNT_OF(symbols); i++) {
        if (symbols[i].code == code) {
            buffer_puts(out, symbols[i].ascii);
            return true;
        }
    }
    return false;
}

static bool replace_beyond_ascii(struct buffer *out, uint32_t code)
{
    if (code >= 0x80 && !replace_symbol(out, code))
        buffer_printf(out, "\\u%04x", code);
    return code >= 0x80;
}

void escape_terminal(struct buffer *out, const char *text, enum charset charset)
{
    transcribe(out, text, "\\",
               charset == CHARSET_ASCII   ? replace_beyond_ascii
               : charset == CHARSET_PLAIN ? replace_symbol
                                          : NULL);
}

static bool is_among(uint32_t code, const char *characters)
{
    return code < 0x80 && strchr(characters, (int)code);
}

static bool replace_markup(struct buffer *out, uint32_t code)
{
    const char *entity = code == '<'    ? "&lt;"
                         : code == '>'  ? "&gt;"
                         : code == '&'  ? "&amp;"
                         : code == '"'  ? "&quot;"
                         : code == '\'' ? "&#39;"
                                        : NULL;
    if (entity)
        buffer_puts(out, entity);
    return entity != NULL;
}

void escape_markup(struct buffer *out, const char *text)
{
    transcribe(out, text, "\\", replace_markup);
}

static bool replace_markdown(struct buffer *out, uint32_t code)
{
    if (is_among(code, "\\`*_[]|~#!$"))
        buffer_putc(out, '\\');
    return is_among(code, "<>&") && replace_markup(out, code);
}

void escape_markdown(struct buffer *out, const char *text)
{
    transcribe(out, text, "\\\\", replace_markdown);
}

void escape_json(struct buffer *out, const char *text)
{
    buffer_putc(out, '"');
    while (*text) {
        struct character c = decode(text);
        if (c.code < 0x80 && (!c.printable || c.code == '<'))
            buffer_printf(out, "\\u%04x", c.code);
        else if (!c.printable)
            buffer_printf(out, "\\\\x%02x", c.code);
        else if (c.code == '"' || c.code == '\\')
            buffer_printf(out, "\\%c", *text);
        else
            buffer_append(out, text, c.length);
        text += c.length;
    }
    buffer_putc(out, '"');
}

static bool all_printable(const char *text)
{
    for (; *text; text += decode(text).length)
        if (!decode(text).printable)
            return false;
    return true;
}

static bool replace_in_quotes(struct buffer *out, uint32_t code)
{
    if (code == '\'')
        buffer_puts(out, "'\\'");
    return false;
}

static bool replace_in_dollar_quotes(struct buffer *out, uint32_t code)
{
    if (is_among(code, "'\\"))
        buffer_putc(out, '\\');
    return false;
}

void escape_shell(struct buffer *out, const char *text)
{
    const char *end = text;
    while (is_letter(*end) || is_digit(*end) || (*end && strchr("_-+=.,/:@%", *end)))
        end++;
    if (!*end && end > text) {
        buffer_puts(out, text);
        return;
    }
    bool printable = all_printable(text);
    buffer_puts(out, printable ? "'" : "$'");
    transcribe(out, text, "\\", printable ? replace_in_quotes : replace_in_dollar_quotes);
    buffer_putc(out, '\'');
}

void escape_glob(struct buffer *out, const char *text)
{
    buffer_reserve(out, 0);
    for (; *text; text++)
        buffer_printf(out, strchr("*?[", *text) ? "[%c]" : "%c", *text);
}

static bool looks_like_formula(char first)
{
    return first && strchr("=+-@'", first);
}

static bool replace_in_csv(struct buffer *out, uint32_t code)
{
    if (code == '"')
        buffer_putc(out, '"');
    return false;
}

void escape_csv(struct buffer *out, const char *text)
{
    bool quoted = strpbrk(text, ",;\"") || *text == ' ' || span_ends(span_of(text), " ");
    buffer_puts(out, quoted ? "\"" : "");
    buffer_puts(out, looks_like_formula(*text) ? "'" : "");
    transcribe(out, text, "\\", replace_in_csv);
    buffer_puts(out, quoted ? "\"" : "");
}

struct span csv_undefuse(struct span field)
{
    bool defused = field.length >= 2 && field.data[0] == '\'' && looks_like_formula(field.data[1]);
    return span_skip(field, defused);
}

/* wcwidth would need a locale; these are the large blocks of wide and combining characters. */
static size_t character_width(uint32_t code)
{
    if (code >= 0x300 && code < 0x370)
        return 0;
    bool wide = (code >= 0x1100 && code < 0x1160) || (code >= 0x2e80 && code < 0xa4d0) ||
                (code >= 0xac00 && code < 0xd7a4) || (code >= 0xf900 && code < 0xfb00) ||
                (code >= 0xff01 && code < 0xff61) || (code >= 0x1f300 && code < 0x40000);
    return wide ? 2 : 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        struct character c = decode(text);
        width += character_width(c.code);
        text += c.length;
    }
    return width;
}

void text_shorten(struct buffer *out, const char *text, size_t width, const char *ellipsis)
{
    size_t whole = text_width(text);
    if (whole <= width) {
        buffer_puts(out, text);
        return;
    }
    /* The end of a path says more than its start. */
    size_t room = width - MIN(width, text_width(ellipsis));
    size_t head = room * 2 / 5, tail_from = whole - (room - head);
    bool cut = false;
    for (size_t at = 0; *text;) {
        struct character c = decode(text);
        size_t next = at + character_width(c.code);
        bool kept = next <= head || at >= tail_from;
        if (kept)
            buffer_append(out, text, c.length);
        else if (!cut)
            buffer_puts(out, ellipsis);
        cut |= !kept;
        at = next;
        text += c.length;
    }
}
