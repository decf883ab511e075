/* The figures' type, and the measuring of text in it. Sizes are chosen to stay legible when a
 * picture is shown at two thirds of its width. */
#pragma once

#include <cairo.h>
#include <stdbool.h>

#include "base/buffer.h"

#define FONT_FAMILY "Liberation Sans"
/* The first three share their metrics, so an SVG keeps its layout wherever it is opened. */
#define FONT_FAMILIES "'" FONT_FAMILY "',Arial,Helvetica,sans-serif"

enum font { FONT_LABEL, FONT_STRONG, FONT_NOTE, FONT_BODY, FONT_HEADING, FONT_TITLE, FONT_COUNT };

struct typeface {
    cairo_scaled_font_t *scaled;
    int size;
    bool bold;
};

struct fonts {
    struct typeface faces[FONT_COUNT];
};

/* If a font cannot be had, that shows when a canvas is finished. */
struct fonts *fonts_open(void);
void fonts_close(struct fonts *fonts);

/* Appends `text` as the face can show it: control codes, invalid bytes and characters that it
 * lacks become escapes. Returns false if it lacked any. */
bool typeface_spell(struct buffer *out, const struct typeface *face, const char *text);

/* These take text that has been spelled. */
double typeface_width(const struct typeface *face, const char *text);
/* Cuts the text in the middle if it is wider than `width`; returns whether it did. */
bool typeface_fit(struct buffer *text, const struct typeface *face, double width);
/* How many bytes belong on the first line: whole words, unless one alone is too wide. */
size_t typeface_break(const struct typeface *face, const char *text, double width);
