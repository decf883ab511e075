/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "report/text/heatmap.h"
void render_report_heatmaps(struct buffer *out, const struct report *report, struct text_style style) {}
