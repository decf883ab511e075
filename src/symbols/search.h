/* Where the files behind a recording may be found on this machine. Nothing here uses a network. */
#pragma once

#include "symbols/elf_file.h"

/* Borrowed; any may be NULL. */
struct search_paths {
    const char *symfs;          /* a copy of the recorded machine's files */
    const char *buildid_dir;    /* perf's build-id cache */
    const char *debuginfod_dir; /* the cache that debuginfod-find fills */
    const char *kallsyms;       /* a copy of the recorded kernel's /proc/kallsyms */
    const char *vmlinux;
};

/* End with found_files_close. */
struct found_files {
    struct elf_file *binary; /* or NULL */
    struct elf_file *debug;  /* separate debug information, or NULL */
    char *rejected;          /* the first file passed over for its build-id */
};

/* Leaves *files empty. */
void found_files_close(struct found_files *files);

/* Finds what was at `path` (NULL if it had none). If `id` is known, only files with it will do. */
struct found_files find_files(const struct search_paths *paths, const char *path,
                              const struct build_id *id);

/* The path of `name` in the entry that perf's cache has for `id`, which the caller frees; NULL
 * without a cache or an id. */
char *cached_path(const struct search_paths *paths, const struct build_id *id, const char *name);
