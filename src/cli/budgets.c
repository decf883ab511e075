/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "cli/command.h"
bool limits_from(const struct invocation *invocation, const struct view *view, struct limits *limits) { return true; }
