#include "report/text/heatmap_frame.h"

enum { FRAME_LINES = 4 }; /* the heading, two of figures, and the label */

static void flush_line(struct buffer *out, struct buffer *line, const struct frame *frame)
{
    heatmaps_line(out, buffer_text(line), frame->style);
    buffer_clear(line);
}

static void describe_source(struct buffer *line, const struct frame *frame,
                            const struct heatmaps *maps)
{
    const struct window *window = frame->window;
    int64_t end = window_column(window, 0)->to;
    buffer_printf(line, "%s (%s)  ", frame->source, frame->format);
    if (window->clock >= CLOCK_LOCAL)
        buffer_printf(line, "%s %s%s", format_date(end).text, format_time_of_day(end, 0).text,
                      window->clock == CLOCK_UTC ? " UTC" : "");
    else
        buffer_puts(line, heatmaps_format_time(maps, end).text);
    if (frame->state)
        buffer_printf(line, "  %s", frame->state);
}

static void describe_p99(struct buffer *line, const struct window *window, struct estimate p99)
{
    if (p99.value == ABSENT)
        return;
    struct short_text low = format_latency_round(p99.low, window->unit);
    if (window->has_events)
        buffer_printf(line, "  p99 %s%s", p99.high - p99.low > window->resolution ? "~" : "",
                      format_latency(p99.value, window->unit).text);
    else if (p99.high == OPEN_END)
        buffer_printf(line, "  p99 over %s", low.text);
    else
        buffer_printf(line, "  p99 %s to %s", low.text,
                      format_latency_round(p99.high, window->unit).text);
}

static void describe_figures(struct buffer *line, const struct window *window, const char *name,
                             size_t columns)
{
    struct window_figures figures = window_figures(window, columns);
    double seconds = (double)MAX(figures.recorded, 1) / (double)NS_PER_S;
    if (window->clock == CLOCK_NONE)
        buffer_printf(line, "%s: %s ops", name, format_count(figures.count).text);
    else
        buffer_printf(line, "%s %s: %s ops/s", name,
                      format_latency_round(figures.recorded, UNIT_NS).text,
                      heatmaps_format_rate((double)figures.count / seconds).text);
    if (figures.count == 0)
        return;
    buffer_printf(line, "  average %s%s", window->estimated ? "~" : "",
                  format_latency(figures.mean, window->unit).text);
    describe_p99(line, window, figures.p99);
}

static void describe_label(struct buffer *line, const struct frame *frame)
{
    const struct window_column *latest = window_column(frame->window, 0);
    buffer_puts(line, "Label:");
    for (size_t i = 0; i < MIN(latest->op_count, WINDOW_OPS); i++)
        buffer_printf(line, "%s %s", i ? "," : "", labels_text(frame->labels, latest->ops[i]));
    if (latest->op_count > WINDOW_OPS)
        buffer_puts(line, " and more");
    if (frame->window->kind != KIND_WORK)
        buffer_printf(line, " (%s)", kind_name(frame->window->kind));
    if (frame->window->unit == UNIT_UNKNOWN)
        buffer_puts(line, "  (raw values: give --unit)");
}

static void dump_latest(struct buffer *out, const struct window *window)
{
    const struct window_column *latest = window_column(window, 0);
    buffer_printf(out, "Latest record, as [from, to) count, in the unit %s:\n",
                  unit_name(window->unit));
    for (size_t row = 0; row + 1 < WINDOW_ROWS; row++)
        if (latest->cells[row].count > 0)
            buffer_printf(out, "  [%lld, %lld) %lld\n", (long long)window_row_edge(window, row),
                          (long long)window_row_edge(window, row + 1),
                          (long long)latest->cells[row].count);
}

static void dump_values(struct buffer *out, const struct heatmaps *maps, enum heat_measure measure)
{
    const struct grid_axes *axes = &maps->grid->axes;
    buffer_printf(out, "%s histograms, from the bottom row up:\n",
                  measure == HEAT_FREQUENCY ? "Frequency" : "Intensity");
    for (size_t x = 0; x < axes->columns; x++) {
        buffer_printf(out, "  %s", heatmaps_format_time(maps, axes->time_edges[x + 1]).text);
        for (size_t y = 0; y < axes->rows; y++)
            buffer_printf(out, " %.6g", heatmaps_value(maps, measure, x, y));
        buffer_putc(out, '\n');
    }
}

static void dump(struct buffer *out, const struct frame *frame, const struct heatmaps *maps)
{
    if (frame->debug_level >= 2)
        dump_latest(out, frame->window);
    if (frame->debug_level >= 3)
        dump_values(out, maps, HEAT_FREQUENCY);
    if (frame->debug_level >= 4)
        dump_values(out, maps, HEAT_INTENSITY);
}

void render_frame(struct buffer *out, const struct frame *frame)
{
    const struct window *window = frame->window;
    size_t width = heatmaps_width(frame->style, true);
    width = frame->columns ? MIN(frame->columns, width) : width;
    size_t columns = MIN(width, window_length(window));
    size_t taken = FRAME_LINES + HEATMAP_EXTRA_LINES + (frame->note != NULL);
    struct grid_request request = {.max_rows = (frame->height - MIN(taken, frame->height)) / 2,
                                   .min_latency = frame->scale.min_latency,
                                   .max_latency = frame->scale.max_latency};
    struct grid *grid = window_grid(window, columns, &request);
    struct heatmaps maps = {grid,           window->unit,      window->clock,
                            window->origin, frame->scale,      frame->style,
                            width,          .scrolling = true, .numbers = frame->debug_level >= 2};
    struct buffer line = {0};
    describe_source(&line, frame, &maps);
    flush_line(out, &line, frame);
    render_heatmaps(out, &maps);
    describe_figures(&line, window, "Latest", 1);
    if (frame->column_is_open)
        buffer_puts(&line, "  (so far)");
    flush_line(out, &line, frame);
    describe_figures(&line, window, "Window", columns);
    flush_line(out, &line, frame);
    describe_label(&line, frame);
    flush_line(out, &line, frame);
    if (frame->note) {
        buffer_printf(&line, "Note: %s", frame->note);
        flush_line(out, &line, frame);
    }
    dump(out, frame, &maps);
    buffer_free(&line);
    grid_free(grid);
}
