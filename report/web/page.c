#include "report/web/page.h"

#include "report/web/assets.h"
#include "report/web/markup.h"

#define STATIC_ROWS 1000

void render_static_page(struct buffer *out, const struct document *document,
                        const struct artifacts *figures)
{
    struct buffer body = {0};
    size_t count = document->sections.count;

    /* The first section has the verdict, so the pictures follow it. */
    if (count > 0)
        markup_section(&body, document->sections.items[0], STATIC_ROWS);
    for (size_t i = 0; figures && i < figures->count; i++)
        if (span_ends(span_of(figures->items[i]->name), ".png"))
            markup_picture(&body, figures->items[i]->name, &figures->items[i]->content);
    for (size_t i = 1; i < count; i++)
        markup_section(&body, document->sections.items[i], STATIC_ROWS);

    markup_page(out, document, web_page_css, "'none'", buffer_text(&body));
    buffer_free(&body);
}

void render_browser(struct buffer *out, const struct report *report,
                    const struct document *document, const struct artifacts *figures)
{
    (void)report;
    render_static_page(out, document, figures);
}
