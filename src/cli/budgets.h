/* For a command that holds several traces to the same budgets; others use limits_from. */
#pragma once

#include "cli/command.h"

/* Appends the limits of --limit and --limits, in the order given, with their syntax checked. */
bool limit_texts_from(const struct invocation *invocation, struct strings *texts) MUST_CHECK;
