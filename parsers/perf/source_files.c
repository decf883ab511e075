#include "parsers/perf/source_files.h"

#include "symbols/files.h"

/* Lines kept on each side of every sampled one, since any may be the hottest after a filter. */
#define CONTEXT_LINES 5
#define FILE_LIMIT ((size_t)64 << 20)
#define KEPT_BYTES 240

struct source_file {
    char *path;
    const char *name; /* the end of `path` */
    time_t built;
    ARRAY(int) lines; /* waiting for their text */
};

struct source_files {
    ARRAY(struct source_file) list;
    struct map by_path;     /* a hash to a position plus one; after a collision, the next key */
    struct map taken_names; /* their hashes */
};

struct source_files *source_files_new(void)
{
    return xcalloc(1, sizeof(struct source_files));
}

void source_files_free(void *files)
{
    struct source_files *sources = files;
    for (size_t i = 0; i < sources->list.count; i++) {
        free(sources->list.items[i].path);
        free(sources->list.items[i].lines.items);
    }
    free(sources->list.items);
    map_free(&sources->by_path);
    map_free(&sources->taken_names);
    free(sources);
}

static const char *claim_name(struct source_files *files, const char *path)
{
    const char *name = path_base(path);
    while (name > path && map_find(&files->taken_names, hash_bytes(span_of(name)))) {
        name--;
        while (name > path && name[-1] != '/')
            name--;
    }
    map_insert(&files->taken_names, hash_bytes(span_of(name)));
    return name;
}

static struct source_file *file_at(struct source_files *files, const char *path)
{
    for (uint64_t key = hash_bytes(span_of(path));; key++) {
        uint64_t *slot = map_insert(&files->by_path, key);
        if (!*slot) {
            char *copy = xstrdup(path);
            *ARRAY_PUSH(&files->list) = (struct source_file){copy, claim_name(files, copy)};
            *slot = files->list.count;
        }
        if (strcmp(files->list.items[*slot - 1].path, path) == 0)
            return &files->list.items[*slot - 1];
    }
}

static value_id line_value(struct labels *labels, const struct source_file *file, int64_t number)
{
    char *text = xasprintf("%s:%lld", file->name, (long long)number);
    value_id value = labels_value(labels, DIM_LINE, span_of(text));
    free(text);
    return value;
}

value_id source_files_line(struct source_files *files, struct labels *labels,
                           const struct site_names *site)
{
    char *path = normalise_path(site->file);
    struct source_file *file = file_at(files, path);
    free(path);
    file->built = MAX(file->built, site->built);
    *ARRAY_PUSH(&file->lines) = site->line;
    return line_value(labels, file, site->line);
}

static bool read_under(const char *folder, const char *path, struct buffer *text)
{
    char *joined = xasprintf("%s/%s", folder, path);
    bool found = read_regular_file(joined, FILE_LIMIT, text, NULL);
    free(joined);
    return found;
}

/* A tree may have moved, so ever shorter ends of the path are tried under each folder, but none
 * shorter than the file's name, which would be another file's. */
static bool read_moved(const struct source_file *file, const struct settings *settings,
                       struct buffer *text)
{
    for (const char *end = file->path; end <= file->name; end += strcspn(end, "/") + 1) {
        size_t cursor = 0;
        for (const char *folder;
             settings && (folder = settings_next(settings, "source-dir", &cursor));)
            if (read_under(folder, end, text))
                return true;
    }
    const char *symfs = settings_get(settings, "symfs");
    return symfs && read_under(symfs, file->path, text);
}

static int compare_lines(const void *a, const void *b)
{
    return ORDER(*(const int *)a, *(const int *)b);
}

/* Cut between characters. */
static struct span shortened(struct span line)
{
    size_t length = KEPT_BYTES;
    while (length && length < line.length && (line.data[length] & 0xc0) == 0x80)
        length--;
    return span_head(line, length);
}

static void attach_lines(struct source_file *file, struct span text, struct labels *labels)
{
    ARRAY_SORT(&file->lines, compare_lines);
    const int *wanted = file->lines.items, *end = wanted + file->lines.count;
    struct span line;
    for (int64_t number = 1; wanted < end && span_line(&text, &line); number++) {
        while (wanted < end && number - CONTEXT_LINES > *wanted)
            wanted++;
        if (wanted < end && number + CONTEXT_LINES >= *wanted)
            labels_attach(labels, line_value(labels, file, number), shortened(line));
    }
}

void source_files_attach(struct source_files *files, struct reader *reader)
{
    struct buffer text = {0};
    const char *first_edited = NULL;
    size_t edited = 0;
    for (size_t i = 0; i < files->list.count; i++) {
        struct source_file *file = &files->list.items[i];
        struct stat status = {0};
        if (file->lines.count && (read_moved(file, reader->options->settings, &text) ||
                                  read_regular_file(file->path, FILE_LIMIT, &text, &status))) {
            attach_lines(file, buffer_span(&text), reader->labels);
            if (status.st_mtime > file->built && !edited++)
                first_edited = file->path;
        }
        file->lines.count = 0;
    }
    if (edited)
        reader_warn(reader,
                    "%s%s changed after the program was built, so the source shown may be "
                    "off; give the tree it was built from with --source-dir DIR",
                    first_edited, edited > 1 ? " and other files" : "");
    buffer_free(&text);
}
