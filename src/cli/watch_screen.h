/* Where `watch` draws, and how it waits. On a terminal, frames replace each other on the alternate
 * screen; elsewhere they follow each other. Signals are blocked from screen_open to screen_close
 * and seen only in screen_wait, so the terminal is always put back. */
#pragma once

#include <signal.h>

#include "cli/command.h"

struct screen {
    bool in_place;
    bool entered; /* not before the first frame, since sudo may be asking for a password */
    bool interrupted;
    bool stale; /* resized, or back from a stop */
    struct text_style style;
    size_t height;
    int signals;
    sigset_t saved_signals;
    struct buffer output;
};

/* `scroll` makes frames follow each other even on a terminal. */
bool screen_open(struct screen *screen, bool scroll) MUST_CHECK;
/* Leaves the alternate screen. */
void screen_leave(struct screen *screen);
void screen_close(struct screen *screen);

bool screen_show(struct screen *screen, const struct buffer *frame) MUST_CHECK;

/* Waits for `fd` (-1 for none) to be readable, for a signal, or until `deadline` (INT64_MAX for
 * none). Returns whether `fd` is readable. */
bool screen_wait(struct screen *screen, int fd, int64_t deadline);
