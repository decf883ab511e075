/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "report/data/data.h"
void json_limits_member(struct buffer *out, const struct limits *limits) {}
