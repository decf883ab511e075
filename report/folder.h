/* The files of a report: made in memory, then written all together. */
#pragma once

#include "base/buffer.h"
#include "base/problem.h"
#include "base/signature.h"

struct artifact {
    char *name;
    struct buffer content;
};

/* Zero-initialise. */
struct artifacts {
    struct artifact **items;
    size_t count, capacity;
};

/* A new, empty file to fill. The buffer stays where it is as more are added. */
struct buffer *artifacts_add(struct artifacts *artifacts, const char *name);
/* NULL if there is none of that name. */
const struct buffer *artifacts_find(const struct artifacts *artifacts, const char *name);
void artifacts_free(struct artifacts *artifacts);

/* Creates `folder` if need be, replaces the files in it, and removes those of an earlier run that
 * this one does not write. Refuses to replace one of `inputs`, or a file in a folder that is not
 * a report's. If a write fails, nothing is changed. */
bool folder_write(const char *folder, const struct artifacts *artifacts,
                  const struct strings *inputs, struct problem *problem) MUST_CHECK;
