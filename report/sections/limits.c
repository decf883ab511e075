/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "report/sections/sections.h"
void describe_limits(struct document *document, const struct limits *limits) {}
