/* A failure on its way to the user: "FILE:LINE: what is wrong; what to do". Code below src/cli
 * prints nothing: it fills the caller's problem and returns false or NULL. */
#pragma once

#include <stdbool.h>

#include "base/attributes.h"

struct problem {
    char text[1024]; /* empty while all is well */
};

/* Records the message unless one is there already, since the first is the cause. Returns false. */
bool problem_set(struct problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool problem_occurred(const struct problem *problem)
{
    return problem->text[0] != '\0';
}
