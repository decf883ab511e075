#include "report/figures/sheet.h"

#define MAX_NOTES 9

double draw_title(struct canvas *canvas, const char *title, const char *subtitle)
{
    canvas_text(canvas, SHEET_LEFT, 40, (struct pen){FONT_TITLE, INK, ALIGN_LEFT, SHEET_WIDTH},
                title);
    double y =
        canvas_paragraph(canvas, SHEET_LEFT, 60,
                         (struct pen){FONT_LABEL, INK_SOFT, ALIGN_LEFT, SHEET_WIDTH}, 3, subtitle);
    canvas_across(canvas, SHEET_LEFT, SHEET_RIGHT, y + 11, (struct stroke){RULE_FAINT, 1});
    return y + 26;
}

double draw_heading(struct canvas *canvas, double top, const char *name, const char *detail,
                    const struct colour_scale *scale)
{
    double room = SHEET_WIDTH - (scale ? LEGEND_WIDTH + 24 : 0);
    double used = 12 + canvas_text(canvas, SHEET_LEFT, top + 14,
                                   (struct pen){FONT_HEADING, INK, ALIGN_LEFT, room / 2}, name);
    canvas_text(canvas, SHEET_LEFT + used, top + 15,
                (struct pen){FONT_LABEL, INK_SOFT, ALIGN_LEFT, room - used}, detail);
    if (scale)
        draw_colour_legend(canvas, SHEET_RIGHT, top + 2, scale);
    return top + (scale ? 44 : 38);
}

void draw_axis_title(struct canvas *canvas, double middle, double top, const char *text)
{
    canvas_text(canvas, middle, top + 11, (struct pen){FONT_NOTE, INK_SOFT, ALIGN_CENTRE}, text);
}

double draw_time_labels(struct canvas *canvas, struct box plot, const struct time_axis *axis)
{
    double y = plot.y + plot.height + TIME_LABELS_HEIGHT;
    struct buffer title = {0};
    time_axis_title(&title, axis);
    draw_time_axis(canvas, plot, axis);
    draw_axis_title(canvas, plot.x + plot.width / 2, y, buffer_text(&title));
    buffer_free(&title);
    return y + AXIS_TITLE_HEIGHT;
}

void draw_absence(struct canvas *canvas, struct box plot, const char *text)
{
    canvas_box(canvas, plot, 0xf3f5f7);
    canvas_text(canvas, plot.x + plot.width / 2, plot.y + plot.height / 2,
                (struct pen){FONT_BODY, INK_SOFT, ALIGN_CENTRE, plot.width - 20}, text);
}

double draw_notes(struct canvas *canvas, double top, const struct strings *notes)
{
    const struct pen pen = {FONT_NOTE, INK_SOFT, ALIGN_LEFT, SHEET_WIDTH};
    if (notes->count == 0)
        return top + 16;
    canvas_across(canvas, SHEET_LEFT, SHEET_RIGHT, top + 8, (struct stroke){RULE_FAINT, 1});
    double y = top + 18;
    for (size_t i = 0; i < MIN(notes->count, MAX_NOTES); i++)
        y = canvas_paragraph(canvas, SHEET_LEFT, y, pen, 2, notes->items[i]);
    if (notes->count > MAX_NOTES)
        y = canvas_paragraph(canvas, SHEET_LEFT, y, pen, 1, "The summary has more notes.");
    return y + 20;
}
