#include "report/text/glyphs.h"

#include <math.h>

static void draw_bar(struct buffer *out, double level, size_t width, bool unicode)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length = (size_t)lround(level * (double)width * (unicode ? 8 : 1));
    if (!unicode) {
        buffer_repeat(out, "#", length);
        buffer_puts(out, length == 0 && level > 0 ? "." : "");
        return;
    }
    length = MAX(length, level > 0);
    buffer_repeat(out, "█", length / 8);
    buffer_puts(out, eighths[length % 8]);
}

void draw_cell_glyphs(struct buffer *out, const struct cell *cell, size_t bar_width,
                      enum charset charset)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const shades[] = {" ", ".", ":", "-", "=", "+", "*", "#", "@"};
    bool unicode = charset == CHARSET_UTF8;
    if (cell->type == CELL_BAR)
        draw_bar(out, cell->levels[0], bar_width, unicode);
    for (size_t i = 0; cell->type == CELL_STRIP && i < cell->level_count; i++)
        buffer_puts(out, (unicode ? blocks : shades)[(size_t)ceil(cell->levels[i] * 8)]);
}
