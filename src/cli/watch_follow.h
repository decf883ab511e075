/* Whether a file that has been read to its end is finished, or still being written. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum follow_choice { FOLLOW_IF_GROWING, FOLLOW_ALWAYS, FOLLOW_NEVER };

/* Zero-initialise, then set the first two fields. */
struct follower {
    enum follow_choice choice;
    int64_t patience; /* a file changed within so many ns may yet grow */
    bool measured, grew, truncated;
    int64_t first_size;
};

/* Call before each read. Returns whether `fd` is a regular file. */
bool follower_observe(struct follower *follower, int fd);

/* At the end of the file: whether to wait for more. */
bool follower_expects_more(struct follower *follower, int fd);
