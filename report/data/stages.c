/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "report/data/data.h"
void json_stages_member(struct buffer *out, const struct view *view) {}
