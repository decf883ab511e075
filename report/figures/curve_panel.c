#include "report/figures/curve_panel.h"

#include <math.h>

#define SAMPLE_PIXELS 3
#define MOST_NINES 9
#define MOST_BANDS 3 /* more would be mud */

struct chart {
    struct box plot;
    struct latency_axis latency;
    double nines; /* at the right edge: 2 is p99 */
};

typedef ARRAY(struct point) point_list;
enum edge { MIDDLE, LOWER, UPPER };

/* Where a curve reaches its maximum: beyond 1 - 1/n, there is nothing more to know. */
static double last_nines(const struct curve *curve)
{
    return MIN(MAX(log10((double)curve->count), log10(2)), MOST_NINES);
}

static struct chart choose_axes(const struct curve_line *lines, size_t count, enum unit unit)
{
    struct chart chart = {.latency = {.low = INT64_MAX, .unit = unit}, .nines = 2};
    for (size_t i = 0; i < count; i++) {
        const struct curve *curve = lines[i].curve;
        if (curve->count == 0)
            continue;
        chart.nines = MAX(chart.nines, ceil(2 * last_nines(curve) + 0.05) / 2);
        chart.latency.high = MAX(chart.latency.high, curve_at(curve, curve->count).high);
        chart.latency.has_zero |= curve_at(curve, 1).low == 0;
        chart.latency.zero_is_range |= !curve->exact;
        if (curve->min_positive > 0)
            chart.latency.low = MIN(chart.latency.low, curve->min_positive);
    }
    int64_t low = chart.latency.low == INT64_MAX ? 1 : chart.latency.low;
    int64_t high = CLAMP(chart.latency.high, low, 2 * LATENCY_MAX);
    bool narrow = high / 4 < low;
    chart.latency.low = chart.latency.has_zero ? low : low - low / (narrow ? 2 : 5);
    chart.latency.high = high + high / (narrow ? 1 : 4) + 1;
    return chart;
}

static void add_point(point_list *points, struct point point)
{
    size_t count = points->count;
    if (count >= 2 && points->items[count - 1].y == point.y &&
        points->items[count - 2].y == point.y)
        points->count--;
    *ARRAY_PUSH(points) = point;
}

static void trace_curve(point_list *points, const struct chart *chart, const struct curve *curve,
                        enum edge edge)
{
    double length = last_nines(curve) / chart->nines * chart->plot.width;
    size_t samples = (size_t)(length / SAMPLE_PIXELS) + 1;
    for (size_t step = 0; step <= samples; step++) {
        size_t i = edge == LOWER ? samples - step : step; /* a band returns along its lower edge */
        double part = (double)i / (double)samples;
        double above = (double)curve->count * pow(10, -part * last_nines(curve));
        int64_t rank = i == samples ? curve->count : MAX(curve->count - (int64_t)above, 1);
        struct estimate at = curve_at(curve, rank);
        int64_t latency = edge == MIDDLE ? at.value : edge == LOWER ? at.low : at.high;
        add_point(points, (struct point){round(chart->plot.x + part * length),
                                         latency_y(&chart->latency, chart->plot, latency)});
    }
}

static void draw_curve(struct canvas *canvas, const struct chart *chart,
                       const struct curve_line *line, bool banded, double nudge)
{
    point_list points = {0};
    if (banded && !line->curve->exact) {
        trace_curve(&points, chart, line->curve, UPPER);
        trace_curve(&points, chart, line->curve, LOWER);
        canvas_polygon(canvas, points.items, points.count, faded(line->stroke.colour, 0.13));
        points.count = 0;
    }
    trace_curve(&points, chart, line->curve, MIDDLE);
    for (size_t i = 0; i < points.count && !line->curve->exact; i++)
        points.items[i].y += nudge;
    canvas_polyline(canvas, points.items, points.count, line->stroke);
    canvas_dots(canvas, &points.items[points.count - 1], 1, 4, line->stroke.colour);
    free(points.items);
}

static void draw_percentile_tick(struct canvas *canvas, const struct chart *chart, double nines,
                                 const char *label)
{
    const struct box *plot = &chart->plot;
    double x = MIN(round(plot->x + nines / chart->nines * plot->width), plot->x + plot->width - 1);
    double bottom = plot->y + plot->height;
    canvas_down(canvas, x, plot->y, bottom + 5, (struct stroke){faded(INK, 0.11), 1});
    canvas_text(canvas, x, bottom + 17, (struct pen){FONT_LABEL, INK_SOFT, ALIGN_CENTRE}, label);
}

static void draw_percentile_axis(struct canvas *canvas, const struct chart *chart)
{
    static const char *const labels[MOST_NINES + 1] = {
        "0",      "90",      "99",       "99.9",      "99.99",
        "99.999", "99.9999", "99.99999", "99.999999", "99.9999999",
    };
    for (int nines = 0; nines <= MIN((int)chart->nines, MOST_NINES); nines++)
        draw_percentile_tick(canvas, chart, nines, labels[nines]);
    draw_percentile_tick(canvas, chart, log10(2), "50");
    draw_axis_title(canvas, chart->plot.x + chart->plot.width / 2,
                    chart->plot.y + chart->plot.height + TIME_LABELS_HEIGHT, "percentile");
}

static double draw_key(struct canvas *canvas, double top, const struct curve_line *lines,
                       size_t count)
{
    struct key_entry *entries = xcalloc(count + 1, sizeof *entries);
    size_t named = 0;
    for (size_t i = 0; i < count; i++)
        if (lines[i].name && lines[i].curve->count > 0)
            entries[named++] = (struct key_entry){lines[i].name, lines[i].stroke.colour};
    top = draw_colour_key(canvas, PLOT_LEFT, SHEET_RIGHT, top, entries, named);
    free(entries);
    return top + (named > 0 ? 10 : 0);
}

double draw_curve_panel(struct canvas *canvas, double top, double height,
                        const struct curve_line *lines, size_t count, enum unit unit,
                        const struct marks *marks)
{
    const struct marks none = {0};
    marks = marks ? marks : &none;
    struct chart chart = choose_axes(lines, count, unit);
    marks_widen(marks, &chart.latency);
    double right = SHEET_RIGHT - (marks->line_count > 0 ? LINE_LABELS_WIDTH : 12);
    chart.plot = (struct box){PLOT_LEFT, round(draw_key(canvas, top, lines, count)),
                              right - PLOT_LEFT, round(height)};
    canvas_box(canvas, chart.plot, PLOT_GROUND);
    draw_latency_axis(canvas, chart.plot, &chart.latency, true);
    draw_percentile_axis(canvas, &chart);
    draw_latency_lines(canvas, chart.plot, &chart.latency, marks, true);
    /* Curves from histograms share their steps, and would hide each other if not nudged apart. */
    for (size_t i = count; i-- > 0;)
        if (lines[i].curve->count > 0)
            draw_curve(canvas, &chart, &lines[i], count <= MOST_BANDS,
                       1.5 * ((double)i - (double)(count - 1) / 2));
    return chart.plot.y + chart.plot.height + TIME_LABELS_HEIGHT + AXIS_TITLE_HEIGHT;
}
