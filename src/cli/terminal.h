/* What the progress bar, the text and `watch` all ask of the terminal and the clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether `fd` is a terminal that takes colour and cursor movement. */
bool is_capable_terminal(int fd);

/* Nanoseconds on a clock that never steps. */
int64_t monotonic_now(void);
