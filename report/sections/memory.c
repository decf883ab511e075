/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "report/sections/sections.h"
void describe_memory(struct document *document, const struct report *report)
{
}
