#include "cli/watch_screen.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "cli/terminal.h"

/* The alternate screen, the cursor, and wrapping at the right edge. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

enum { SCROLLING_HEIGHT = 72, FALLBACK_HEIGHT = 24 };

static void measure(struct screen *screen)
{
    struct winsize size = {0};
    screen->style = terminal_style();
    screen->height = screen->in_place ? FALLBACK_HEIGHT : SCROLLING_HEIGHT;
    if (!screen->in_place || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 ||
        size.ws_col == 0)
        return;
    screen->height = size.ws_row;
    /* Erasing to the end of a full line would take its last character. */
    screen->style.width = MAX(size.ws_col - 1U, 1);
}

bool screen_open(struct screen *screen, bool scroll)
{
    *screen = (struct screen){.in_place = !scroll && is_capable_terminal(STDOUT_FILENO)};
    measure(screen);
    /* SIGIO comes if a writer opens the trace while we test for one. */
    static const int wanted[] = {SIGINT, SIGTERM, SIGQUIT, SIGWINCH, SIGTSTP, SIGCONT, SIGIO};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        sigaddset(&signals, wanted[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    screen->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (screen->signals < 0) {
        fail("cannot watch for Ctrl-C: %s; raise the limit on open files", strerror(errno));
        return false;
    }
    sigprocmask(SIG_BLOCK, &signals, &screen->saved_signals);
    return true;
}

void screen_leave(struct screen *screen)
{
    if (!screen->entered)
        return;
    screen->entered = false;
    fputs(LEAVE, stdout);
    fflush(stdout);
}

static void take_signals(struct screen *screen)
{
    struct signalfd_siginfo info;
    while (read(screen->signals, &info, sizeof info) == (ssize_t)sizeof info) {
        if (info.ssi_signo == SIGTSTP) {
            screen_leave(screen);
            raise(SIGSTOP);
        } else if (info.ssi_signo == SIGWINCH || info.ssi_signo == SIGCONT) {
            measure(screen);
            screen->stale = screen->in_place;
        } else if (info.ssi_signo != SIGIO) {
            screen->interrupted = true;
        }
    }
}

void screen_close(struct screen *screen)
{
    take_signals(screen);
    screen_leave(screen);
    close(screen->signals);
    sigprocmask(SIG_SETMASK, &screen->saved_signals, NULL);
    buffer_free(&screen->output);
}

/* Each line overwrites the one that was there and nothing is cleared first, so nothing flickers.
 * Lines are placed by number, which works even while sudo has the terminal in raw mode. */
bool screen_show(struct screen *screen, const struct buffer *frame)
{
    struct buffer *output = &screen->output;
    buffer_clear(output);
    screen->stale = false;
    if (!screen->in_place) {
        buffer_printf(output, "%s\n", buffer_text(frame));
        return print_result(output);
    }
    if (!screen->entered)
        buffer_puts(output, ENTER);
    screen->entered = true;
    struct span rest = buffer_span(frame), line;
    size_t row = 0;
    while (row < screen->height && span_line(&rest, &line))
        buffer_printf(output, "\033[%zu;1H%.*s\033[K", ++row, SPAN_ARGS(line));
    if (row < screen->height)
        buffer_printf(output, "\033[%zu;1H\033[J", row + 1);
    return print_result(output);
}

bool screen_wait(struct screen *screen, int fd, int64_t deadline)
{
    struct pollfd watched[] = {{screen->signals, POLLIN, 0}, {fd, POLLIN, 0}};
    int64_t left = MAX(deadline - monotonic_now(), 0);
    struct timespec timeout = {left / NS_PER_S, left % NS_PER_S};
    if (ppoll(watched, COUNT_OF(watched), deadline == INT64_MAX ? NULL : &timeout, NULL) <= 0)
        return false;
    if (watched[0].revents)
        take_signals(screen);
    return watched[1].revents != 0;
}
