#include "report/figures/fonts.h"

#include "base/alloc.h"
#include "base/escape.h"

/* An SVG viewer sets text without hinting, which can make it a little wider than we measure. */
#define SLACK 1.02

struct fonts *fonts_open(void)
{
    static const struct typeface styles[FONT_COUNT] = {
        [FONT_LABEL] = {.size = 15},
        [FONT_STRONG] = {.size = 15, .bold = true},
        [FONT_NOTE] = {.size = 14},
        [FONT_BODY] = {.size = 17},
        [FONT_HEADING] = {.size = 18, .bold = true},
        [FONT_TITLE] = {.size = 26, .bold = true},
    };
    /* Fonts are resolved through a context like a canvas's, so that drawing finds them in cairo's
     * cache and no other thread enters fontconfig. */
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 1, 1);
    cairo_t *cairo = cairo_create(surface);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_ON);
    cairo_set_font_options(cairo, options);

    struct fonts *fonts = xcalloc(1, sizeof *fonts);
    for (size_t i = 0; i < FONT_COUNT; i++) {
        fonts->faces[i] = styles[i];
        cairo_select_font_face(cairo, FONT_FAMILY, CAIRO_FONT_SLANT_NORMAL,
                               styles[i].bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
        cairo_set_font_size(cairo, styles[i].size);
        fonts->faces[i].scaled = cairo_scaled_font_reference(cairo_get_scaled_font(cairo));
    }
    cairo_font_options_destroy(options);
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
    return fonts;
}

void fonts_close(struct fonts *fonts)
{
    for (size_t i = 0; i < FONT_COUNT; i++)
        cairo_scaled_font_destroy(fonts->faces[i].scaled);
    free(fonts);
}

static size_t character_length(const char *text)
{
    size_t length = 1;
    while ((text[length] & 0xc0) == 0x80)
        length++;
    return length;
}

static bool has_glyph(const struct typeface *face, const char *character)
{
    /* Cairo refuses these two non-characters, and a refusal would spoil the font for good. */
    if (strcmp(character, "\xef\xbf\xbe") == 0 || strcmp(character, "\xef\xbf\xbf") == 0)
        return false;
    cairo_glyph_t *glyphs = NULL;
    int count = 0;
    cairo_scaled_font_text_to_glyphs(face->scaled, 0, 0, character, -1, &glyphs, &count, NULL, NULL,
                                     NULL);
    bool found = count == 1 && glyphs[0].index != 0;
    cairo_glyph_free(glyphs);
    return found;
}

bool typeface_spell(struct buffer *out, const struct typeface *face, const char *text)
{
    struct buffer valid = {0};
    escape_terminal(&valid, text, CHARSET_UTF8);
    bool complete = true;
    for (const char *at = buffer_text(&valid); *at;) {
        char character[5] = {0};
        size_t length = MIN(character_length(at), sizeof character - 1);
        memcpy(character, at, length);
        if (length == 1 || has_glyph(face, character)) {
            buffer_append(out, at, length);
        } else {
            escape_terminal(out, character, CHARSET_ASCII);
            complete = false;
        }
        at += length;
    }
    buffer_free(&valid);
    return complete;
}

double typeface_width(const struct typeface *face, const char *text)
{
    cairo_text_extents_t extents;
    cairo_scaled_font_text_extents(face->scaled, text, &extents);
    return extents.x_advance;
}

bool typeface_fit(struct buffer *text, const struct typeface *face, double width)
{
    double wanted = typeface_width(face, buffer_text(text));
    if (wanted <= width)
        return false;
    char *whole = buffer_take(text);
    size_t columns = (size_t)((double)text_width(whole) * width / wanted) + 2;
    do {
        buffer_clear(text);
        text_shorten(text, whole, --columns, "…");
    } while (columns > 1 && typeface_width(face, buffer_text(text)) * SLACK > width);
    free(whole);
    return true;
}

size_t typeface_break(const struct typeface *face, const char *text, double width)
{
    size_t length = 0, last_space = 0;
    for (double used = 0; text[length];) {
        char character[5] = {0};
        size_t step = MIN(character_length(text + length), sizeof character - 1);
        memcpy(character, text + length, step);
        if (text[length] == ' ')
            last_space = length;
        used += typeface_width(face, character) * SLACK;
        if (used > width && length > 0)
            return last_space > length / 2 ? last_space : length;
        length += step;
    }
    return length;
}
