/* The layout that all figures share: margins, the title above and the small print below. Figures
 * are laid out downwards: each function takes the y to start at and returns the y below its work.
 */
#pragma once

#include "report/figures/marks.h"

#define SHEET_LEFT 32
#define SHEET_RIGHT (CANVAS_WIDTH - 32)
#define SHEET_WIDTH (SHEET_RIGHT - SHEET_LEFT)

double draw_title(struct canvas *canvas, const char *title, const char *subtitle);

/* A panel's name and, in lighter type, what it shows; with a legend if `scale` is not NULL. */
double draw_heading(struct canvas *canvas, double top, const char *name, const char *detail,
                    const struct colour_scale *scale);

#define AXIS_TITLE_HEIGHT 26
void draw_axis_title(struct canvas *canvas, double middle, double top, const char *text);
/* Labels and the title of the time axis. */
double draw_time_labels(struct canvas *canvas, struct box plot, const struct time_axis *axis);

/* A sentence in the middle of a plot that has nothing to show. */
void draw_absence(struct canvas *canvas, struct box plot, const char *text);

/* Ends a figure and returns its height. `notes` may be empty. */
double draw_notes(struct canvas *canvas, double top, const struct strings *notes);
