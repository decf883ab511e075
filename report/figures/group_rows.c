/* Groups against latency, with no time axis: the map of a single interval, and the strips of
 * `distributions`. */
#include <math.h>

#include "report/figures/pictures.h"

#define NAME_WIDTH 268
#define FIGURE_WIDTH 104 /* of each column of numbers on the right */
#define MAP_ROW_HEIGHT 25
#define STRIPS 12
#define STRIPS_HEIGHT 620

/* One grid of one column for each group, and a last one for the groups passed over. */
struct group_rows {
    const struct scene *scene;
    enum measure measure;
    struct series series; /* borrowed */
    size_t count;
    struct grid *grids[MAX_SERIES + 1];
    struct latency_axis axis;
    struct box plot;
    double row_height;
};

static void measure_rows(struct group_rows *rows, const struct view *view,
                         const struct extent *extent)
{
    const struct scene *scene = rows->scene;
    struct grid_request request = scene->request;
    request.max_columns = 1;
    struct grid_axes axes =
        grid_choose_axes_within(view, &scene->summary->extent, extent, &request);
    grid_fill_each(view, &axes, rows->series.slot_of, rows->count, rows->grids);
    rows->axis = scene_latency_axis(scene, &axes);
    grid_axes_free(&axes);
}

static void free_rows(struct group_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        grid_free(rows->grids[i]);
}

static int64_t sum_of(const int64_t *cells, size_t count)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += cells[i];
    return sum;
}

static const int64_t *cells_of(const struct group_rows *rows, size_t index)
{
    return rows->measure == FREQUENCY ? rows->grids[index]->counts : rows->grids[index]->waited;
}

static struct box cell_box(const struct group_rows *rows, size_t index, size_t cell)
{
    double from, to;
    latency_row_offsets(&rows->axis, rows->plot.width, rows->grids[index]->axes.latency_edges, cell,
                        &from, &to);
    return (struct box){rows->plot.x + round(from), rows->plot.y + (double)index * rows->row_height,
                        MAX(round(to) - round(from), 2), rows->row_height};
}

static bool lacks_distribution(const struct grid *grid)
{
    return grid->at_mean > 0 && grid->at_mean == sum_of(grid->counts, grid->axes.rows);
}

/* A mean is no distribution, so it gets a mark and not a cell. */
static void draw_mean(struct canvas *canvas, const struct group_rows *rows, size_t index)
{
    const struct grid *grid = rows->grids[index];
    int64_t mean = figures_mean(
        &(struct figures){.count = grid->at_mean, .sum = sum_of(grid->waited, grid->axes.rows)});
    double along = latency_offset(&rows->axis, rows->plot.width, mean);
    struct point at = {rows->plot.x + along,
                       rows->plot.y + ((double)index + 0.5) * rows->row_height};
    bool to_right = along < rows->plot.width / 2;
    canvas_ring(canvas, at, 4.5, (struct stroke){INK_SOFT, 2});
    canvas_printf(canvas, at.x + (to_right ? 12 : -12), at.y,
                  (struct pen){FONT_NOTE, INK_SOFT, to_right ? ALIGN_LEFT : ALIGN_RIGHT},
                  "mean %s; no histogram", short_latency(mean, rows->axis.unit).text);
}

static void draw_row_labels(struct canvas *canvas, const struct group_rows *rows, size_t index)
{
    const struct grid *grid = rows->grids[index];
    const struct pen number = {FONT_LABEL, INK, ALIGN_RIGHT, FIGURE_WIDTH - 6};
    double top = rows->plot.y + (double)index * rows->row_height, y = top + rows->row_height / 2;
    bool named = index < rows->series.count;
    struct figures figures = {.count = sum_of(grid->counts, grid->axes.rows),
                              .self = sum_of(grid->waited, grid->axes.rows),
                              .sum_estimated = !rows->scene->summary->exact};
    if (named)
        figures = rows->scene->summary->groups->groups[rows->series.groups[index]].figures;
    char *name = named ? scene_group_name(rows->scene, rows->series.groups[index])
                       : xasprintf("%s more", format_count((int64_t)rows->series.passed_over).text);
    canvas_text(canvas, SHEET_LEFT, y,
                (struct pen){FONT_LABEL, named ? INK : INK_SOFT, ALIGN_LEFT, NAME_WIDTH - 12},
                name);
    canvas_text(canvas, SHEET_RIGHT - FIGURE_WIDTH, y, number, short_count(figures.count).text);
    canvas_text(canvas, SHEET_RIGHT, y, number, total_text(&figures, rows->axis.unit).text);
    canvas_across(canvas, SHEET_LEFT, SHEET_RIGHT, top + rows->row_height - 1,
                  (struct stroke){RULE_FAINT, 1});
    free(name);
}

/* Lays out the plot, and draws all of it but the data and the marks. */
static void draw_frame(struct canvas *canvas, double top, struct group_rows *rows)
{
    const struct pen title = {FONT_NOTE, INK_SOFT, ALIGN_RIGHT};
    rows->plot = (struct box){SHEET_LEFT + NAME_WIDTH, round(top) + UPRIGHT_LABELS_HEIGHT,
                              SHEET_WIDTH - NAME_WIDTH - 2 * FIGURE_WIDTH,
                              (double)rows->count * rows->row_height};
    canvas_box(canvas, rows->plot, PLOT_GROUND);
    draw_latency_axis_below(canvas, rows->plot, &rows->axis);
    canvas_text(canvas, SHEET_RIGHT - FIGURE_WIDTH, rows->plot.y - 12, title, "count");
    canvas_text(canvas, SHEET_RIGHT, rows->plot.y - 12, title, "total");
    for (size_t i = 0; i < rows->count; i++) {
        draw_row_labels(canvas, rows, i);
        if (lacks_distribution(rows->grids[i]))
            draw_mean(canvas, rows, i);
    }
}

/* Cells that round to 0% of their row are thin, so that the row's shape stands out. */
static void draw_map_cell(struct canvas *canvas, struct box box, colour fill, double percent)
{
    double inset = percent < 0.5 ? floor(box.height / 2) - 4 : 0;
    canvas_box(
        canvas,
        (struct box){box.x, box.y + inset, box.width - (box.width > 8), box.height - 1 - 2 * inset},
        fill);
    if (percent >= 0.5 && box.width >= 20)
        canvas_printf(canvas, box.x + box.width / 2, box.y + box.height / 2 - 1,
                      (struct pen){FONT_NOTE, is_dark(fill) ? WHITE : INK, ALIGN_CENTRE}, "%.0f%s",
                      MAX(percent, 1), box.width >= 42 ? "%" : "");
}

static void draw_map_row(struct canvas *canvas, const struct group_rows *rows, size_t index,
                         const struct colour_scale *scale)
{
    const struct grid *grid = rows->grids[index];
    const int64_t *cells = cells_of(rows, index);
    double *values = heat_values(grid, rows->measure, rows->scene->focus);
    double whole = (double)sum_of(cells, grid->axes.rows);
    for (size_t cell = 0; cell < grid->axes.rows; cell++) {
        if (cells[cell] == 0)
            continue;
        draw_map_cell(canvas, cell_box(rows, index, cell), colour_scale_pick(scale, values[cell]),
                      100 * (double)cells[cell] / whole);
    }
    free(values);
}

double draw_group_map(struct canvas *canvas, double top, size_t limit, const struct scene *scene,
                      enum measure measure)
{
    struct series series =
        series_pick(scene->summary->groups, scene->summary->focus_kind, limit, 0);
    struct group_rows rows = {scene, measure, series, series.count + (series.passed_over > 0)};
    rows.row_height = rows.count <= 4 ? 2 * MAP_ROW_HEIGHT : MAP_ROW_HEIGHT;
    measure_rows(&rows, scene->focus, &scene->extent);

    struct colour_scale scale = heat_colour_scale(measure, scene->focus);
    for (size_t i = 0; i < rows.count; i++)
        if (!lacks_distribution(rows.grids[i]))
            heat_scale_include(&scale, rows.grids[i], measure, scene->focus);
    colour_scale_settle(&scale, scene_colour_maximum(scene, measure));
    struct heat_panel wording = heat_panel_of(scene->grid, measure, scene->focus, &scale);
    draw_frame(canvas, draw_heading(canvas, top, wording.name, wording.detail, &scale), &rows);
    /* Beneath the cells, whose numbers they would cross out. */
    draw_upright_lines(canvas, rows.plot, &rows.axis, &scene->marks);
    for (size_t i = 0; i < rows.count; i++)
        if (!lacks_distribution(rows.grids[i]))
            draw_map_row(canvas, &rows, i, &scale);

    double y = rows.plot.y + rows.plot.height + TIME_LABELS_HEIGHT;
    draw_axis_title(canvas, rows.plot.x + rows.plot.width / 2, y,
                    scale.high > 0 ? "latency, in one interval; numbers are percentages of the "
                                     "row, and thin cells under 0.5%"
                                   : "mean latency, in one interval");
    free_rows(&rows);
    series_free(&series);
    return y + AXIS_TITLE_HEIGHT;
}

static int64_t tallest_cell(const struct group_rows *rows, size_t index)
{
    int64_t tallest = 1;
    for (size_t cell = 0; cell < rows->grids[index]->axes.rows; cell++)
        tallest = MAX(tallest, cells_of(rows, index)[cell]);
    return tallest;
}

static void draw_strip(struct canvas *canvas, const struct group_rows *rows, size_t index,
                       int64_t full)
{
    const struct summary *summary = rows->scene->summary;
    const int64_t *cells = cells_of(rows, index);
    struct box *bars = xcalloc(rows->grids[index]->axes.rows, sizeof *bars);
    size_t count = 0;
    for (size_t cell = 0; cell < rows->grids[index]->axes.rows; cell++) {
        if (cells[cell] == 0)
            continue;
        struct box box = cell_box(rows, index, cell);
        double height = MAX(round((double)cells[cell] / (double)full * (box.height - 5)), 2);
        bars[count++] = (struct box){box.x, box.y + box.height - 1 - height,
                                     box.width - (box.width > 5), height};
    }
    colour fill = ramp_colour(rows->measure == FREQUENCY ? RAMP_FREQUENCY : RAMP_INTENSITY, 0.5);
    bool main_kind =
        summary->groups->groups[rows->series.groups[index]].kind == summary->focus_kind;
    canvas_boxes(canvas, bars, count, main_kind ? fill : NEUTRAL);
    free(bars);
}

double draw_group_strips(struct canvas *canvas, double top, const struct scene *scene,
                         const struct series *series, enum measure measure)
{
    const struct summary *summary = scene->summary;
    struct group_rows rows = {scene, measure, *series, series->count};
    rows.row_height = CLAMP(round(STRIPS_HEIGHT / (double)rows.count), 34, 90);
    measure_rows(&rows, measure == FREQUENCY ? summary->view : scene->focus,
                 measure == FREQUENCY ? &summary->extent : &scene->extent);
    draw_frame(canvas, top, &rows);

    /* Time is comparable from row to row; counts of different operations are not. */
    int64_t shared = 1;
    for (size_t i = 0; i < rows.count; i++)
        shared = MAX(shared, tallest_cell(&rows, i));
    for (size_t i = 0; i < rows.count; i++)
        if (!lacks_distribution(rows.grids[i]))
            draw_strip(canvas, &rows, i, measure == INTENSITY ? shared : tallest_cell(&rows, i));
    draw_upright_lines(canvas, rows.plot, &rows.axis, &scene->bounds);

    double y = rows.plot.y + rows.plot.height + TIME_LABELS_HEIGHT;
    draw_axis_title(canvas, rows.plot.x + rows.plot.width / 2, y, "latency");
    free_rows(&rows);
    return y + AXIS_TITLE_HEIGHT;
}

double draw_distributions(struct canvas *canvas, const struct scene *scene)
{
    double y = draw_scene_title(canvas, scene, scene->count);
    if (scene->count == 0)
        return draw_scene_notes(canvas, draw_empty_scene(canvas, y, scene), scene, NOTE_FOCUS,
                                NULL);
    char *dimensions = scene_dimensions(scene);
    char *detail = xasprintf("cycles spent at each latency, by %s, on one scale", dimensions);
    y = draw_heading(canvas, y, "Distributions", detail, NULL);
    struct series series = series_pick(scene->summary->groups, scene->summary->focus_kind,
                                       scene_series_limit(scene, STRIPS, MAX_SERIES), 0);
    y = draw_group_strips(canvas, y - 8, scene, &series, INTENSITY);
    series_free(&series);
    free(detail);
    free(dimensions);
    return draw_scene_notes(canvas, y, scene, NOTE_FOCUS | NOTE_CELLS,
                            "Bars are weighted by latency: 2 loads of 100 cycles stand twice as "
                            "tall as 10 loads of 10.");
}
