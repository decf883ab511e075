#include "symbols/search.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct search {
    const struct search_paths *paths;
    struct build_id id;
    bool by_checksum; /* with no build-id, a debuglink's checksum identifies the debug file */
    uint32_t checksum;
    struct found_files found;
};

char *cached_path(const struct search_paths *paths, const struct build_id *id, const char *name)
{
    if (!paths->buildid_dir || !id->length)
        return NULL;
    struct short_text hex = build_id_text(id);
    return xasprintf("%s/.build-id/%.2s/%s%s%s", paths->buildid_dir, hex.text, hex.text + 2,
                     name[0] ? "/" : "", name);
}

/* Opens the file if it is the right one. Frees `path`, which may be NULL. */
static struct elf_file *open_matching(struct search *search, char *path)
{
    struct elf_file *file = path ? elf_file_open(path) : NULL;
    bool differs =
        file &&
        (search->by_checksum ? elf_file_checksum(file) != search->checksum
                             : search->id.length && !build_id_equal(&file->build_id, &search->id));
    if (differs && !search->found.rejected && !search->by_checksum)
        search->found.rejected = xstrdup(path);
    free(path);
    if (!differs)
        return file;
    elf_file_close(file);
    return NULL;
}

static void try_binary(struct search *search, char *path)
{
    if (search->found.binary)
        free(path);
    else
        search->found.binary = open_matching(search, path);
}

static bool has_everything(const struct elf_file *file)
{
    return file && file->has_symtab && file->has_lines;
}

/* Keeps the file if it tells more than what has been found so far. */
static void try_debug(struct search *search, char *path)
{
    struct found_files *found = &search->found;
    if (has_everything(found->binary) || has_everything(found->debug)) {
        free(path);
        return;
    }
    struct elf_file *file = open_matching(search, path);
    if (file && (file->has_lines || (file->has_symtab && !found->debug))) {
        elf_file_close(found->debug);
        found->debug = file;
    } else {
        elf_file_close(file);
    }
}

static char *debuginfod_path(const struct search *search, const char *name)
{
    const char *folder = search->paths->debuginfod_dir;
    if (!folder || !search->id.length)
        return NULL;
    return xasprintf("%s/%s/%s", folder, build_id_text(&search->id).text, name);
}

static void find_binary(struct search *search, const char *path)
{
    const struct search_paths *paths = search->paths;
    if (path && paths->symfs) {
        try_binary(search, xasprintf("%s/%s", paths->symfs, path + (path[0] == '/')));
        try_binary(search, xasprintf("%s/%s", paths->symfs, path_base(path)));
    }
    /* With --symfs, this machine's own file is a stranger unless its build-id says otherwise. */
    if (path && (!paths->symfs || search->id.length))
        try_binary(search, xstrdup(path));
    try_binary(search, cached_path(paths, &search->id, "elf"));
    try_binary(search, cached_path(paths, &search->id, "vdso"));
    try_binary(search, cached_path(paths, &search->id, "")); /* old caches */
    try_binary(search, debuginfod_path(search, "executable"));
}

static void find_debug_by_id(struct search *search)
{
    const struct search_paths *paths = search->paths;
    struct short_text hex = build_id_text(&search->id);
    const char *roots[] = {paths->symfs, ""};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i])
            try_debug(search, xasprintf("%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", roots[i],
                                        hex.text, hex.text + 2));
    try_debug(search, cached_path(paths, &search->id, "debug"));
    try_debug(search, cached_path(paths, &search->id, "elf")); /* stripped since the recording */
    try_debug(search, debuginfod_path(search, "debuginfo"));
}

static int folder_length(const char *path)
{
    return (int)(path_base(path) - path);
}

static void find_debug_by_link(struct search *search, const char *path)
{
    const struct elf_file *binary = search->found.binary;
    const char *link = elf_file_debuglink(binary, &search->checksum);
    if (!link)
        return;
    search->by_checksum = !search->id.length;
    const char *root = search->paths->symfs ? search->paths->symfs : "";
    const char *beside[] = {binary->path, path};
    for (size_t i = 0; i < COUNT_OF(beside); i++) {
        try_debug(search, xasprintf("%.*s%s", folder_length(beside[i]), beside[i], link));
        try_debug(search, xasprintf("%.*s.debug/%s", folder_length(beside[i]), beside[i], link));
    }
    try_debug(search, xasprintf("%s" DEBUG_ROOT "%.*s%s", root, folder_length(path), path, link));
}

struct found_files find_files(const struct search_paths *paths, const char *path,
                              const struct build_id *id)
{
    struct search search = {.paths = paths, .id = *id};
    find_binary(&search, path);
    if (search.found.binary)
        search.id = search.found.binary->build_id;
    if (search.id.length)
        find_debug_by_id(&search);
    if (search.found.binary && path)
        find_debug_by_link(&search, path);
    return search.found;
}

void found_files_close(struct found_files *files)
{
    elf_file_close(files->binary);
    elf_file_close(files->debug);
    free(files->rejected);
    *files = (struct found_files){0};
}
