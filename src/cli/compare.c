/* Not built yet. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "cli/command.h"
static enum status run(const struct invocation *invocation) { return fail("not built yet"); }
const struct command compare_command = {"compare", "", "", "", NULL, 0, run};
