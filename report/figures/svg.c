#include "report/figures/svg.h"

#include <math.h>

#include "base/alloc.h"
#include "base/escape.h"

typedef ARRAY(struct span) id_list;

void svg_add_text(struct buffer *texts, struct point at, const struct typeface *face,
                  struct pen pen, const char *text)
{
    static const char *const anchors[] = {[ALIGN_LEFT] = "",
                                          [ALIGN_CENTRE] = " text-anchor=\"middle\"",
                                          [ALIGN_RIGHT] = " text-anchor=\"end\""};
    buffer_printf(texts, "<text x=\"%ld\" y=\"%ld\" font-size=\"%d\" fill=\"#%06x\"%s%s>",
                  lround(at.x), lround(at.y), face->size, pen.colour & 0xffffff,
                  face->bold ? " font-weight=\"bold\"" : "", anchors[pen.align]);
    escape_markup(texts, text);
    buffer_puts(texts, "</text>\n");
}

/* Cairo numbers its ids from a counter that all threads share, so they differ from run to run.
 * Ours go by first appearance, and begin with the figure's name in case a page embeds several. */
static void rename_id(struct buffer *out, struct span *rest, const char *name, id_list *ids)
{
    struct span id = span_head(*rest, strcspn(rest->data, "\")"));
    *rest = span_skip(*rest, id.length);
    size_t index = 0;
    while (index < ids->count && !span_equal(ids->items[index], id))
        index++;
    if (index == ids->count)
        *ARRAY_PUSH(ids) = id;
    buffer_printf(out, "%s-%zu", name, index);
}

/* Cairo writes six decimals, where two are more than a screen can show. */
static void cut_decimals(struct buffer *out, struct span *rest)
{
    size_t digits = strspn(rest->data, "0123456789");
    buffer_append(out, rest->data, MIN(digits, 2));
    *rest = span_skip(*rest, digits);
}

static void append_shapes(struct buffer *out, struct span rest, const char *name)
{
    id_list ids = {0};
    while (rest.length > 0) {
        struct span plain = span_head(rest, strcspn(rest.data, ".#\"") + 1);
        buffer_append(out, plain.data, plain.length);
        rest = span_skip(rest, plain.length);
        struct span written = buffer_span(out);
        if (span_ends(written, "."))
            cut_decimals(out, &rest);
        else if (span_ends(written, " id=\"") || span_ends(written, "href=\"#") ||
                 span_ends(written, "url(#"))
            rename_id(out, &rest, name, &ids);
    }
    free(ids.items);
}

bool svg_assemble(struct buffer *out, const char *name, size_t height, struct span shapes,
                  struct span texts)
{
    const char *root = span_find(shapes, "<svg"), *end = span_find_last(shapes, "</svg>");
    const char *body = root ? strchr(root, '>') : NULL;
    if (!body || !end || end < body)
        return false;
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- " FILE_SIGNATURE " -->\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" "
                  "xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"%d\" height=\"%zu\" "
                  "viewBox=\"0 0 %d %zu\" font-family=\"" FONT_FAMILIES "\" "
                  "style=\"image-rendering:pixelated\">\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>",
                  CANVAS_WIDTH, height, CANVAS_WIDTH, height);
    append_shapes(out, span_between(body + 1, end), name);
    buffer_append(out, texts.data, texts.length);
    buffer_puts(out, "</svg>\n");
    return true;
}
