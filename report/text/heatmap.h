/* Heat maps drawn with terminal characters. */
#pragma once

#include "report/report.h"
#include "report/text/text.h"

/* Appends the frequency and intensity maps of the whole report, for --heatmap. */
void render_report_heatmaps(struct buffer *out, const struct report *report,
                            struct text_style style);
