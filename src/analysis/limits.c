/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "analysis/limits.h"
bool limits_any_broken(const struct limits *limits) { return false; }
void limits_free(struct limits *limits) {}
