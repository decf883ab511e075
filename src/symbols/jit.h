/* The symbols that a JIT compiler lists in its perf-PID.map. */
#pragma once

#include "symbols/object.h"

/* Adds them, unsorted, to the object, which keeps the text. Without a map there are none. */
void jit_load(struct object *object, const struct search_paths *paths);
