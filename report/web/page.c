/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "report/web/page.h"
void render_browser(struct buffer *out, const struct report *report, const struct document *document, const struct artifacts *figures) {}
void render_static_page(struct buffer *out, const struct document *document, const struct artifacts *figures) {}
