/* Files that appear whole or not at all. Open, write to `stream`, then commit or discard; either
 * one closes the file. Until the commit nothing at `path` changes, and an interrupted or killed
 * program leaves nothing behind. A path that is a device or a pipe is written directly. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/problem.h"

struct atomic_file {
    FILE *stream;
    char *path;
    char *temporary; /* set where the file system has no nameless files */
    bool direct;
    sigset_t saved_signals;
};

bool atomic_file_open(struct atomic_file *file, const char *path,
                      struct problem *problem) MUST_CHECK;
/* Fails if any write so far failed. The file stays open. */
bool atomic_file_flush(struct atomic_file *file, struct problem *problem) MUST_CHECK;
bool atomic_file_commit(struct atomic_file *file, struct problem *problem) MUST_CHECK;
void atomic_file_discard(struct atomic_file *file);
