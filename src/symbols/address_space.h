/* The mappings of a process. Nothing is ever unmapped: a new mapping cuts those it overlaps.
 * Copies share their memory until one changes, so a fork costs nothing. Zero-initialise. */
#pragma once

#include <stdint.h>

struct mapping {
    uint64_t start, end;
    uint64_t offset; /* in the file, of `start` */
    struct object *object;
};

struct address_space {
    struct mapping_node *root;
    uint64_t additions;
};

void address_space_add(struct address_space *space, struct mapping mapping);
void address_space_remove(struct address_space *space, uint64_t start, uint64_t end);
/* Replaces *space with a copy of *other. */
void address_space_copy(struct address_space *space, const struct address_space *other);
/* Leaves it empty and ready for use. */
void address_space_free(struct address_space *space);

/* The last mapping that starts at or below `address`, and the first that starts above it. Either
 * may be NULL. Valid until the space changes. */
struct neighbours {
    const struct mapping *below, *above;
};
struct neighbours address_space_around(const struct address_space *space, uint64_t address);

/* The mapping that holds `address`, or NULL. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);
