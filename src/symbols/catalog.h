/* The objects of one recording: one for each distinct file, however many processes map it. */
#pragma once

#include "symbols/object.h"

/* A mapping as a recording describes it. */
struct map_event {
    uint32_t pid;
    bool in_kernel, executable;
    uint64_t start, length, offset;
    uint64_t inode;           /* or 0 */
    struct build_id build_id; /* if the event carries one */
    struct span path;
};

struct known_file {
    char *path;
    struct build_id build_id;
};

/* Zero-initialise. It owns its objects, and their addresses are stable. */
struct catalog {
    ARRAY(struct object *) objects;
    struct map object_index;
    ARRAY(struct known_file) known_files;
    struct map known_index;
    struct object *kernel;
};

void catalog_free(struct catalog *catalog);

/* Says which build the file at `path` was. It holds for objects that are not yet loaded. */
void catalog_set_build_id(struct catalog *catalog, struct span path, struct build_id id);

struct object *catalog_mapped_object(struct catalog *catalog, const struct map_event *event);
struct object *catalog_kernel(struct catalog *catalog);
/* An object with nothing to load, such as "[unknown]". */
struct object *catalog_region(struct catalog *catalog, const char *name);

/* Finds the object's files and symbols, once. What cannot be found leaves it without. */
void catalog_load(struct catalog *catalog, struct object *object, const struct search_paths *paths);

/* Appends what the user should know about symbols that are missing or in doubt. `recorded` is the
 * recording's modification time, or 0. */
void catalog_warnings(const struct catalog *catalog, const struct search_paths *paths,
                      time_t recorded, struct strings *warnings);
