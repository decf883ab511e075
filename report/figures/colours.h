/* The figures' palette, and the scales that turn a heat map's values into colours. Every ramp
 * grows steadily darker, so it reads the same to colour-blind eyes and in grey. */
#pragma once

#include "base/units.h"
#include "report/figures/canvas.h"

enum {
    WHITE = 0xffffff,
    INK = 0x1b2430,
    INK_SOFT = 0x566170,
    RULE = 0xc3cad3,
    RULE_FAINT = 0xe6e9ee,
    PLOT_GROUND = 0xfafbfc,
    NEUTRAL = 0x98a2ae, /* "all others", and what was not measured */
    ALARM = 0xc4162a,
    CALM = 0x0b7a55,
    HIGHLIGHT = 0x6b3fa0, /* findings */
};

/* Whether white text reads better on it than black. */
bool is_dark(colour fill);
/* `part` of the way from one opaque colour to another. */
colour blend(colour from, colour to, double part);

#define SERIES_COLOURS 8
/* Distinct for the first SERIES_COLOURS indexes, then paler. */
colour series_colour(size_t index);

enum ramp {
    RAMP_FREQUENCY,  /* blue */
    RAMP_INTENSITY,  /* yellow to red */
    RAMP_DIFFERENCE, /* blue below zero, red above; the scale applies to a value's size */
};

/* `level` is 0 to 1, or for a difference -1 to 1. Even at 0 the colour stands out from white. */
colour ramp_colour(enum ramp ramp, double level);

/* Roughly logarithmic from `low` to `high`. */
struct colour_scale {
    enum ramp ramp;
    double low, high;         /* both 0 if there is nothing to show */
    bool open_low, open_high; /* some values lie beyond */
    /* For the legend: values are amounts of latency in `unit`, or else plain numbers. */
    bool is_latency;
    enum unit unit;
    const char *suffix; /* "/s", "%" or "" */
};

/* Start with low = high = 0, include all values that share the scale (zeros are passed over), then
 * settle it on round ends, or with `maximum` on top if that is above 0. */
void colour_scale_include(struct colour_scale *scale, const double *values, size_t count);
void colour_scale_settle(struct colour_scale *scale, double maximum);

/* For a value other than 0. */
colour colour_scale_pick(const struct colour_scale *scale, double value);

/* A value in the scale's units, after `prefix`: "2k/s", "≥ 10 ms/s". */
struct short_text legend_label(const struct colour_scale *scale, const char *prefix, double value);

#define LEGEND_WIDTH 380
/* A labelled bar that ends at `right`, from `top` to 32 pixels below. */
void draw_colour_legend(struct canvas *canvas, double right, double top,
                        const struct colour_scale *scale);

struct key_entry {
    const char *name;
    colour colour;
};

/* Swatches with their names, flowing from `left` to `right`; returns the y below them. */
double draw_colour_key(struct canvas *canvas, double left, double right, double top,
                       const struct key_entry *entries, size_t count);
