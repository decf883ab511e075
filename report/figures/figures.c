/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "report/figures/figures.h"
bool draw_report_figures(struct artifacts *artifacts, const struct report *report,
                         struct problem *problem)
{
    return true;
}
