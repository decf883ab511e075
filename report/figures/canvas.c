#include "report/figures/canvas.h"

#include <cairo-svg.h>
#include <math.h>

#include "base/alloc.h"
#include "base/pages.h"
#include "report/figures/png.h"
#include "report/figures/svg.h"

#define OPAQUE 0xff000000
#define RASTER_BYTES (sizeof(uint32_t) * CANVAS_WIDTH * CANVAS_MAX_HEIGHT)
enum { RASTER, VECTOR, TARGETS };

struct canvas {
    const struct fonts *fonts;
    void *pixels; /* they start clear, and are laid over white when encoded */
    cairo_t *targets[TARGETS];
    struct buffer shapes, texts;
};

static cairo_status_t collect(void *shapes, const unsigned char *bytes, unsigned length)
{
    buffer_append(shapes, bytes, length);
    return CAIRO_STATUS_SUCCESS;
}

struct canvas *canvas_new(const struct fonts *fonts)
{
    struct canvas *canvas = xcalloc(1, sizeof *canvas);
    canvas->fonts = fonts;
    canvas->pixels = pages_alloc(RASTER_BYTES);
    cairo_surface_t *surfaces[TARGETS] = {
        cairo_image_surface_create_for_data(canvas->pixels, CAIRO_FORMAT_ARGB32, CANVAS_WIDTH,
                                            CANVAS_MAX_HEIGHT, sizeof(uint32_t) * CANVAS_WIDTH),
        cairo_svg_surface_create_for_stream(collect, &canvas->shapes, CANVAS_WIDTH,
                                            CANVAS_MAX_HEIGHT),
    };
    for (size_t i = 0; i < TARGETS; i++) {
        canvas->targets[i] = cairo_create(surfaces[i]);
        cairo_surface_destroy(surfaces[i]);
    }
    return canvas;
}

bool canvas_finish(struct canvas *canvas, const char *name, double height, struct buffer *png,
                   struct buffer *svg, struct problem *problem)
{
    size_t rows = (size_t)CLAMP(ceil(height), 1, CANVAS_MAX_HEIGHT);
    cairo_surface_t *raster = cairo_get_target(canvas->targets[RASTER]);
    cairo_surface_t *vector = cairo_get_target(canvas->targets[VECTOR]);
    cairo_surface_flush(raster);
    cairo_surface_finish(vector);
    cairo_status_t status = cairo_surface_status(vector);
    for (size_t i = 0; i < TARGETS && status == CAIRO_STATUS_SUCCESS; i++)
        status = cairo_status(canvas->targets[i]);
    if (status == CAIRO_STATUS_NO_MEMORY)
        die_out_of_memory();

    bool drawn =
        status == CAIRO_STATUS_SUCCESS &&
        svg_assemble(svg, name, rows, buffer_span(&canvas->shapes), buffer_span(&canvas->texts));
    if (drawn)
        png_encode(png, canvas->pixels, CANVAS_WIDTH, rows);
    else
        problem_set(problem, "cannot draw %s.png: %s; check that cairo and a font are installed",
                    name, status ? cairo_status_to_string(status) : "cairo wrote no SVG");
    for (size_t i = 0; i < TARGETS; i++)
        cairo_destroy(canvas->targets[i]);
    pages_free(canvas->pixels, RASTER_BYTES);
    buffer_free(&canvas->shapes);
    buffer_free(&canvas->texts);
    free(canvas);
    return drawn;
}

void canvas_add_files(struct artifacts *artifacts, const char *name, struct buffer **png,
                      struct buffer **svg)
{
    char *png_name = xasprintf("%s.png", name), *svg_name = xasprintf("%s.svg", name);
    *png = artifacts_add(artifacts, png_name);
    *svg = artifacts_add(artifacts, svg_name);
    free(png_name);
    free(svg_name);
}

bool canvas_save(struct canvas *canvas, const char *name, double height,
                 struct artifacts *artifacts, struct problem *problem)
{
    struct buffer *png, *svg;
    canvas_add_files(artifacts, name, &png, &svg);
    return canvas_finish(canvas, name, height, png, svg, problem);
}

static void set_colour(cairo_t *cairo, colour value)
{
    cairo_set_source_rgba(cairo, (value >> 16 & 0xff) / 255.0, (value >> 8 & 0xff) / 255.0,
                          (value & 0xff) / 255.0, 1 - (value >> 24) / 255.0);
}

static void fill_path(cairo_t *cairo, colour fill)
{
    set_colour(cairo, fill);
    cairo_fill(cairo);
}

static void stroke_path(cairo_t *cairo, struct stroke stroke, cairo_line_cap_t cap)
{
    const double dashes[] = {stroke.dash, MIN(stroke.dash, 4)};
    set_colour(cairo, stroke.colour);
    cairo_set_line_width(cairo, stroke.width);
    cairo_set_line_cap(cairo, cap);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_dash(cairo, dashes, stroke.dash > 0 ? 2 : 0, 0);
    cairo_stroke(cairo);
}

static void trace(cairo_t *cairo, const struct point *points, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cairo_line_to(cairo, points[i].x, points[i].y);
}

void canvas_boxes(struct canvas *canvas, const struct box *boxes, size_t count, colour fill)
{
    for (size_t target = 0; target < TARGETS && count > 0; target++) {
        cairo_t *cairo = canvas->targets[target];
        for (size_t i = 0; i < count; i++)
            cairo_rectangle(cairo, boxes[i].x, boxes[i].y, boxes[i].width, boxes[i].height);
        fill_path(cairo, fill);
    }
}

void canvas_box(struct canvas *canvas, struct box box, colour fill)
{
    canvas_boxes(canvas, &box, 1, fill);
}

void canvas_polygon(struct canvas *canvas, const struct point *points, size_t count, colour fill)
{
    for (size_t target = 0; target < TARGETS; target++) {
        trace(canvas->targets[target], points, count);
        fill_path(canvas->targets[target], fill);
    }
}

void canvas_polyline(struct canvas *canvas, const struct point *points, size_t count,
                     struct stroke stroke)
{
    for (size_t target = 0; target < TARGETS; target++) {
        trace(canvas->targets[target], points, count);
        stroke_path(canvas->targets[target], stroke, CAIRO_LINE_CAP_BUTT);
    }
}

/* In pixels, one dot is rendered and then stamped, which is many times faster than a path. */
static void stamp_dots(cairo_t *cairo, const struct point *centres, size_t count, double radius,
                       colour fill)
{
    int reach = (int)ceil(radius);
    cairo_surface_t *stamp = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 2 * reach, 2 * reach);
    cairo_t *maker = cairo_create(stamp);
    cairo_arc(maker, reach, reach, radius, 0, 2 * M_PI);
    fill_path(maker, fill);
    cairo_destroy(maker);
    for (size_t i = 0; i < count; i++) {
        cairo_set_source_surface(cairo, stamp, round(centres[i].x) - reach,
                                 round(centres[i].y) - reach);
        cairo_paint(cairo);
    }
    cairo_surface_destroy(stamp);
}

void canvas_dots(struct canvas *canvas, const struct point *centres, size_t count, double radius,
                 colour fill)
{
    if (count == 0)
        return;
    stamp_dots(canvas->targets[RASTER], centres, count, radius, fill);
    /* A line of no length with round ends is a dot, in a tenth of a circle's bytes. */
    cairo_t *cairo = canvas->targets[VECTOR];
    for (size_t i = 0; i < count; i++) {
        cairo_move_to(cairo, round(centres[i].x), round(centres[i].y));
        cairo_rel_line_to(cairo, 0, 0);
    }
    stroke_path(cairo, (struct stroke){fill, 2 * radius}, CAIRO_LINE_CAP_ROUND);
}

void canvas_ring(struct canvas *canvas, struct point centre, double radius, struct stroke stroke)
{
    for (size_t target = 0; target < TARGETS; target++) {
        cairo_arc(canvas->targets[target], centre.x, centre.y, radius, 0, 2 * M_PI);
        stroke_path(canvas->targets[target], stroke, CAIRO_LINE_CAP_BUTT);
    }
}

static double crisp(double position, double width)
{
    return floor(position) + (lround(width) % 2 ? 0.5 : 0);
}

void canvas_across(struct canvas *canvas, double left, double right, double y, struct stroke stroke)
{
    double middle = crisp(y, stroke.width);
    canvas_polyline(canvas, (struct point[]){{left, middle}, {right, middle}}, 2, stroke);
}

void canvas_down(struct canvas *canvas, double x, double top, double bottom, struct stroke stroke)
{
    double middle = crisp(x, stroke.width);
    canvas_polyline(canvas, (struct point[]){{middle, top}, {middle, bottom}}, 2, stroke);
}

void canvas_pixels(struct canvas *canvas, struct box box, const colour *pixels)
{
    size_t width = (size_t)box.width, height = (size_t)box.height;
    cairo_surface_t *image =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)width, (int)height);
    uint32_t *data = (void *)cairo_image_surface_get_data(image);
    if (!data)
        die_out_of_memory();
    for (size_t i = 0; i < width * height; i++)
        data[i] = pixels[i] | OPAQUE;
    cairo_surface_mark_dirty(image);

    /* Given the image ready encoded, cairo embeds that and spares its own slow encoder. */
    struct buffer png = {0};
    png_encode(&png, data, width, height);
    if (cairo_surface_set_mime_data(image, CAIRO_MIME_TYPE_PNG, (unsigned char *)png.data,
                                    png.length, free, png.data) != CAIRO_STATUS_SUCCESS)
        die_out_of_memory();
    for (size_t target = 0; target < TARGETS; target++) {
        cairo_set_source_surface(canvas->targets[target], image, box.x, box.y);
        cairo_paint(canvas->targets[target]);
    }
    cairo_surface_destroy(image);
}

double canvas_text(struct canvas *canvas, double x, double y, struct pen pen, const char *text)
{
    const struct typeface *face = &canvas->fonts->faces[pen.font];
    struct buffer shown = {0};
    typeface_spell(&shown, face, text);
    bool cut = pen.max_width > 0 && typeface_fit(&shown, face, pen.max_width);
    double width = typeface_width(face, buffer_text(&shown));
    double baseline = round(y + face->size * 0.35);

    cairo_t *cairo = canvas->targets[RASTER];
    cairo_set_scaled_font(cairo, face->scaled);
    set_colour(cairo, pen.colour);
    cairo_move_to(cairo, round(x - width * (int)pen.align / 2), baseline);
    cairo_show_text(cairo, buffer_text(&shown));
    cairo_new_path(cairo);
    /* The SVG's viewer may have the characters that our font lacks. */
    svg_add_text(&canvas->texts, (struct point){x, baseline}, face, pen,
                 cut ? buffer_text(&shown) : text);
    buffer_free(&shown);
    return width;
}

double canvas_printf(struct canvas *canvas, double x, double y, struct pen pen, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    double width = canvas_text(canvas, x, y, pen, text);
    free(text);
    return width;
}

double canvas_text_width(const struct canvas *canvas, enum font font, const char *text)
{
    struct buffer shown = {0};
    typeface_spell(&shown, &canvas->fonts->faces[font], text);
    double width = typeface_width(&canvas->fonts->faces[font], buffer_text(&shown));
    buffer_free(&shown);
    return width;
}

double canvas_paragraph(struct canvas *canvas, double x, double top, struct pen pen,
                        size_t max_lines, const char *text)
{
    const struct typeface *face = &canvas->fonts->faces[pen.font];
    double leading = round(face->size * 1.4);
    struct buffer shown = {0};
    typeface_spell(&shown, face, text);
    const char *rest = buffer_text(&shown);
    for (size_t line = 1; *rest; line++) {
        size_t length = line < max_lines ? typeface_break(face, rest, pen.max_width) : strlen(rest);
        char *part = xstrndup(rest, length);
        canvas_text(canvas, x, top + leading / 2, pen, part);
        free(part);
        rest += length + strspn(rest + length, " ");
        top += leading;
    }
    buffer_free(&shown);
    return top;
}
