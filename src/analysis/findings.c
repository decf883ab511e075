/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "analysis/findings.h"
struct findings findings_find(const struct view *view) { return (struct findings){0}; }
void findings_free(struct findings *findings) {}
