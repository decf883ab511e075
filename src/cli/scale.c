/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "cli/command.h"
bool heat_scale_from(const struct invocation *invocation, const struct store *store, struct heat_scale *scale) { *scale = (struct heat_scale){0}; return true; }
