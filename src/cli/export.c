/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "cli/command.h"
static enum status run(const struct invocation *invocation) { return fail("not built yet"); }
const struct command export_command = {"export", "", "", "", NULL, 0, run};
