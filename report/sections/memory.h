/* The parts of describe_memory that have files of their own. */
#pragma once

#include "report/sections/sections.h"

void describe_memory_source(struct document *document, const struct report *report);
void describe_memory_contention(struct document *document, const struct report *report);
