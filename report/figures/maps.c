/* frequency and intensity: the two heat maps. */
#include "report/figures/pictures.h"

#define MAP_HEIGHT 440
#define GROUP_ROW_HEIGHT 22 /* about; it turns a height into a number of groups */

double draw_scene_map(struct canvas *canvas, double top, double height, const struct scene *scene,
                      enum measure measure)
{
    if (scene->one_interval)
        return draw_group_map(canvas, top, (size_t)(height / GROUP_ROW_HEIGHT), scene, measure);
    struct colour_scale scale = heat_colour_scale(measure, scene->focus);
    heat_scale_include(&scale, scene->grid, measure, scene->focus);
    colour_scale_settle(&scale, scene_colour_maximum(scene, measure));
    struct heat_panel panel = heat_panel_of(scene->grid, measure, scene->focus, &scale);
    panel.latency = scene_latency_axis(scene, &scene->grid->axes);
    panel.marks = scene->marks;
    return draw_heat_panel(canvas, top, height, &panel);
}

static double draw_map_figure(struct canvas *canvas, const struct scene *scene,
                              enum measure measure)
{
    double y = draw_scene_title(canvas, scene, scene->count);
    y = scene->count == 0 ? draw_empty_scene(canvas, y, scene)
                          : draw_scene_map(canvas, y, MAP_HEIGHT, scene, measure);
    return draw_scene_notes(canvas, y, scene, NOTE_FOCUS | NOTE_CELLS | NOTE_FINDINGS, NULL);
}

double draw_frequency(struct canvas *canvas, const struct scene *scene)
{
    return draw_map_figure(canvas, scene, FREQUENCY);
}

double draw_intensity(struct canvas *canvas, const struct scene *scene)
{
    return draw_map_figure(canvas, scene, INTENSITY);
}
