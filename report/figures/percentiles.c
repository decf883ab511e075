/* percentiles: a curve for each top group. */
#include "report/figures/curve_panel.h"
#include "report/figures/pictures.h"

#define PLOT_HEIGHT 440

static double draw_curves(struct canvas *canvas, double top, const struct scene *scene,
                          const struct series *series)
{
    const struct grouping *groups = scene->summary->groups;
    struct curve curves[SERIES_COLOURS];
    struct curve_line lines[SERIES_COLOURS];
    char *names[SERIES_COLOURS];
    size_t count = 0;
    curve_measure_each(scene->focus, series->slot_of, series->count, curves);
    for (size_t i = 0; i < series->count; i++) {
        /* The curve of a part would pass for that of the whole. */
        if (curves[i].count < groups->groups[series->groups[i]].figures.count)
            continue;
        names[count] = scene_group_name(scene, series->groups[i]);
        lines[count] = (struct curve_line){&curves[i], names[count], {series_colour(i), 2.2}};
        count++;
    }
    double y = top + 144;
    if (count > 0)
        y = draw_curve_panel(canvas, top, PLOT_HEIGHT, lines, count, scene->focus->unit,
                             &scene->bounds);
    else
        draw_absence(canvas, (struct box){SHEET_LEFT, top, SHEET_WIDTH, 130},
                     "Counts and totals alone give no percentiles.");
    if (count > 0 && count < series->count) {
        canvas_printf(canvas, SHEET_LEFT, y + 10, (struct pen){FONT_NOTE, INK_SOFT},
                      "No curve for %zu of the top %zu, which lack a histogram.",
                      series->count - count, series->count);
        y += 20;
    }
    for (size_t i = 0; i < count; i++)
        free(names[i]);
    for (size_t i = 0; i < series->count; i++)
        curve_free(&curves[i]);
    return y;
}

double draw_percentiles(struct canvas *canvas, const struct scene *scene)
{
    const struct summary *summary = scene->summary;
    double y = draw_scene_title(canvas, scene, scene->count);
    if (scene->count == 0)
        return draw_scene_notes(canvas, draw_empty_scene(canvas, y, scene), scene, NOTE_FOCUS,
                                NULL);

    struct series series =
        series_pick(summary->groups, summary->focus_kind,
                    scene_series_limit(scene, SERIES_COLOURS, SERIES_COLOURS), 0);
    char *dimensions = scene_dimensions(scene);
    char *detail = xasprintf("%slatency at each percentile, by %s; a curve ends at its maximum",
                             summary->exact ? "" : "estimated ", dimensions);
    y = draw_heading(canvas, y, "Percentiles", detail, NULL);
    y = draw_curves(canvas, y - 4, scene, &series);
    char *note = series_note(&series, series.passed_over);
    y = draw_scene_notes(canvas, y, scene, NOTE_FOCUS | NOTE_CURVES, note);
    free(note);
    free(detail);
    free(dimensions);
    series_free(&series);
    return y;
}
