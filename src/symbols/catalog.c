#include "symbols/catalog.h"

#include <stdio.h>

#include "symbols/jit.h"
#include "symbols/kernel.h"

#define KERNEL_PATH "[kernel.kallsyms]"
/* A mapping that is longer runs on to the end of memory. */
#define LARGEST_KERNEL (UINT64_C(256) << 20)

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->objects.count; i++)
        object_free(catalog->objects.items[i]);
    for (size_t i = 0; i < catalog->known_files.count; i++)
        free(catalog->known_files.items[i].path);
    free(catalog->objects.items);
    free(catalog->known_files.items);
    map_free(&catalog->object_index);
    map_free(&catalog->known_index);
}

/* Both indexes map a hash to a position plus one; after a collision the next key is tried. */
static struct known_file *known_file(struct catalog *catalog, struct span path)
{
    for (uint64_t key = hash_bytes(path);; key++) {
        uint64_t *slot = map_insert(&catalog->known_index, key);
        if (!*slot) {
            *ARRAY_PUSH(&catalog->known_files) = (struct known_file){span_copy(path)};
            *slot = catalog->known_files.count;
        }
        struct known_file *file = &catalog->known_files.items[*slot - 1];
        if (span_is(path, file->path))
            return file;
    }
}

void catalog_set_build_id(struct catalog *catalog, struct span path, struct build_id id)
{
    /* perf lists the kernel under the name of its image, if it found one. */
    const char *slash = span_find_last(path, "/");
    if (slash && span_starts(span_between(slash, span_end(path)), "/vmlinux"))
        path = SPAN(KERNEL_PATH);
    known_file(catalog, path)->build_id = id;
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]", as in kallsyms. */
static char *kernel_module_name(const char *path)
{
    const char *base = path_base(path);
    if (base[0] == '[')
        return xstrdup(base);
    char *name = xasprintf("[%.*s]", (int)strcspn(base, "."), base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static struct object *new_object(enum object_type type, struct span path)
{
    struct object *object = xcalloc(1, sizeof *object);
    object->type = type;
    object->path = span_copy(path);
    if (type == OBJECT_KERNEL_MODULE)
        object->name = kernel_module_name(object->path);
    else if (type == OBJECT_FILE)
        object->name = xstrdup(path_base(object->path));
    else
        object->name = xstrdup(type == OBJECT_KERNEL ? "[kernel]"
                               : type == OBJECT_JIT  ? "[jit]"
                                                     : object->path);
    object->region = xasprintf(object->name[0] == '[' ? "%s" : "[%s]", object->name);
    return object;
}

static struct object *intern(struct catalog *catalog, enum object_type type, struct span path,
                             const struct build_id *id)
{
    struct span id_bytes = {(const char *)id->bytes, id->length};
    for (uint64_t key = hash_bytes(path) + hash_integer(hash_bytes(id_bytes));; key++) {
        uint64_t *slot = map_insert(&catalog->object_index, key);
        if (!*slot) {
            *ARRAY_PUSH(&catalog->objects) = new_object(type, path);
            *slot = catalog->objects.count;
            catalog->objects.items[*slot - 1]->build_id = *id;
        }
        struct object *object = catalog->objects.items[*slot - 1];
        if (object->type == type && span_is(path, object->path) &&
            (!id->length || build_id_equal(id, &object->build_id)))
            return object;
    }
}

struct object *catalog_region(struct catalog *catalog, const char *name)
{
    return intern(catalog, OBJECT_REGION, span_of(name), &(struct build_id){0});
}

struct object *catalog_kernel(struct catalog *catalog)
{
    if (!catalog->kernel)
        catalog->kernel = intern(catalog, OBJECT_KERNEL, SPAN(KERNEL_PATH), &(struct build_id){0});
    return catalog->kernel;
}

static struct object *module_object(struct catalog *catalog, const struct map_event *event)
{
    /* Older versions of perf stretch the kernel's mapping up to the first module. */
    if (catalog->kernel && catalog->kernel->recorded_end == event->start)
        catalog->kernel->recorded_end = 0;
    struct object *module = intern(catalog, OBJECT_KERNEL_MODULE, event->path, &event->build_id);
    if (!module->anchor_address)
        module->anchor_address = event->start;
    return module;
}

/* "[kernel.kallsyms]_text" has the address of _text in place of a file offset. */
static struct object *kernel_object(struct catalog *catalog, const struct map_event *event)
{
    struct span anchor = event->path;
    if (span_starts(anchor, "__entry_SYSCALL"))
        return catalog_kernel(catalog);
    if (!span_eat(&anchor, KERNEL_PATH))
        return module_object(catalog, event);
    struct object *kernel = catalog_kernel(catalog);
    if (!kernel->anchor && !kernel->loaded) {
        kernel->anchor = span_copy(anchor);
        kernel->anchor_address = event->offset;
        kernel->recorded_end = event->length < LARGEST_KERNEL ? event->start + event->length : 0;
        kernel->build_id = event->build_id;
    }
    return kernel;
}

/* The name of memory with no file behind it, or NULL. */
static const char *anonymous_name(struct span path)
{
    static const struct {
        const char *prefix, *name;
    } kinds[] = {
        {"//anon", "[anon]"},  {"/anon_hugepage", "[anon]"}, {"/dev/zero", "[shared]"},
        {"/SYSV", "[shared]"}, {"[stack", "[stack]"},        {"[heap]", "[heap]"},
        {"[anon", "[anon]"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (span_starts(path, kinds[i].prefix))
            return kinds[i].name;
    return path.length ? NULL : "[anon]";
}

struct object *catalog_mapped_object(struct catalog *catalog, const struct map_event *event)
{
    if (event->in_kernel)
        return kernel_object(catalog, event);
    const char *anonymous = anonymous_name(event->path);
    /* With an executable stack or heap, their data should still be named after them. */
    bool is_process_memory = span_starts(event->path, "[stack") || span_is(event->path, "[heap]");
    if (event->executable && !is_process_memory &&
        (anonymous || span_starts(event->path, "/memfd:"))) {
        char path[sizeof "/tmp/perf-4294967295.map"];
        snprintf(path, sizeof path, "/tmp/perf-%u.map", event->pid);
        return intern(catalog, OBJECT_JIT, span_of(path), &(struct build_id){0});
    }
    if (anonymous)
        return catalog_region(catalog, anonymous);
    struct object *object = intern(catalog, OBJECT_FILE, event->path, &event->build_id);
    if (event->executable && !object->code_length) {
        object->code_offset = event->offset;
        object->code_length = event->length;
        object->inode = event->inode;
    }
    return object;
}

static void load(struct catalog *catalog, struct object *object, const struct search_paths *paths)
{
    if (object->loaded)
        return;
    object->loaded = true;
    if (!object->build_id.length)
        object->build_id = known_file(catalog, span_of(object->path))->build_id;
    if (object->type == OBJECT_FILE)
        object_load_file(object, paths);
    else if (object->type == OBJECT_JIT)
        jit_load(object, paths);
    else if (object->type == OBJECT_KERNEL)
        kernel_load(object, paths);
    else if (object->type == OBJECT_KERNEL_MODULE)
        kernel_load_module(object, catalog->kernel);
    symbol_table_sort(&object->functions);
    symbol_table_sort(&object->variables);
}

void catalog_load(struct catalog *catalog, struct object *object, const struct search_paths *paths)
{
    if (object->type == OBJECT_KERNEL_MODULE)
        load(catalog, catalog_kernel(catalog), paths);
    load(catalog, object, paths);
}
