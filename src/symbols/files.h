/* Opening the files that a recording names. Its paths may point anywhere, so only regular files
 * are opened: never a device or a pipe. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/buffer.h"

/* A descriptor that the caller closes, or -1. */
int open_regular_file(const char *path, struct stat *status);

/* Replaces the contents of *text. Fails if the file is longer than `limit` bytes. `status` may be
 * NULL. */
bool read_regular_file(const char *path, size_t limit, struct buffer *text, struct stat *status);

/* `path` without ".", ".." and doubled slashes, going by its text alone. The caller frees it. */
char *normalise_path(const char *path);
