#include "symbols/kernel.h"

#include <sys/utsname.h>

#include "base/number.h"
#include "symbols/files.h"

/* kallsyms gives no sizes. A symbol reaches to the next one, but no further than this. */
#define KERNEL_SYMBOL_LIMIT (UINT64_C(1) << 20)
#define SMALLEST_PAGE 4096

/* /sys/kernel/notes holds the running kernel's ELF notes. */
static struct build_id running_build_id(void)
{
    struct buffer notes = {0};
    struct build_id id = {0};
    if (read_regular_file("/sys/kernel/notes", 1 << 20, &notes, NULL)) {
        Elf32_Nhdr note;
        for (struct span rest = buffer_span(&notes); rest.length >= sizeof note;) {
            memcpy(&note, rest.data, sizeof note);
            struct span name = span_skip(rest, sizeof note);
            struct span body = span_skip(name, ((size_t)note.n_namesz + 3) / 4 * 4);
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && span_starts(name, "GNU"))
                id = build_id_from(span_head(body, note.n_descsz));
            rest = span_skip(body, ((size_t)note.n_descsz + 3) / 4 * 4);
        }
    }
    buffer_free(&notes);
    return id;
}

/* Whether the listing has the anchor just where the recording had it, as within one boot. */
static bool is_unmoved(const struct object *kernel)
{
    char *entry =
        xasprintf("%llx T %s\n", (unsigned long long)kernel->anchor_address, kernel->anchor);
    bool found = span_find_nocase(buffer_span(&kernel->listing), entry) != NULL;
    free(entry);
    return found;
}

static bool read_running_kallsyms(struct object *kernel)
{
    if (kernel->build_id.length) {
        struct build_id running = running_build_id();
        return build_id_equal(&running, &kernel->build_id) &&
               read_regular_file("/proc/kallsyms", LISTING_LIMIT, &kernel->listing, NULL);
    }
    struct utsname system;
    return kernel->release && uname(&system) == 0 && strcmp(system.release, kernel->release) == 0 &&
           read_regular_file("/proc/kallsyms", LISTING_LIMIT, &kernel->listing, NULL) &&
           is_unmoved(kernel);
}

static bool read_kallsyms(struct object *kernel, const struct search_paths *paths)
{
    if (paths->kallsyms)
        return read_regular_file(paths->kallsyms, LISTING_LIMIT, &kernel->listing, NULL);
    char *entry = cached_path(paths, &kernel->build_id, "kallsyms");
    char *old_entry = cached_path(paths, &kernel->build_id, "");
    bool found = entry && (read_regular_file(entry, LISTING_LIMIT, &kernel->listing, NULL) ||
                           read_regular_file(old_entry, LISTING_LIMIT, &kernel->listing, NULL));
    free(entry);
    free(old_entry);
    return found || read_running_kallsyms(kernel);
}

/* "ffffffff81000000 T _text", less any module's name. The kernel owns the line's text. */
static void add_kallsyms_line(struct object *object, struct object *kernel, struct span line,
                              uint64_t base)
{
    struct symbol symbol = {.open_ended = true};
    if (!take_hex(&line, &symbol.start) || symbol.start == 0) /* all 0 under kptr_restrict */
        return;
    struct span type = span_word(&line), name = span_trim(line);
    if (type.length != 1 || !name.length || symbol.start < base)
        return;
    char letter = to_lower(type.data[0]);
    symbol.start -= base;
    symbol.end = address_after(symbol.start, KERNEL_SYMBOL_LIMIT);
    symbol.name = object_listed_name(kernel, name);
    symbol.preference = (letter != 'w') + (letter != 'w' && letter != type.data[0]);
    if (letter == 't' || letter == 'w')
        symbol_table_add(&object->functions, symbol);
    else if (letter == 'd' || letter == 'b' || letter == 'r')
        symbol_table_add(&object->variables, symbol);
}

/* Keeps the lines of modules for later, and adds the others if `with_core`. */
static void add_kallsyms(struct object *kernel, const struct search_paths *paths, bool with_core)
{
    if (!read_kallsyms(kernel, paths))
        return;
    struct span rest = buffer_span(&kernel->listing), line;
    while (span_line(&rest, &line)) {
        if (span_ends(line, "]")) {
            struct span module = span_last_word(&line);
            *ARRAY_PUSH(&kernel->module_lines) = (struct module_line){module, span_trim(line)};
        } else if (with_core) {
            add_kallsyms_line(kernel, kernel, line, 0);
        }
    }
}

/* In a table that may be unsorted. */
static const struct symbol *symbol_named(const struct object *kernel, const char *name)
{
    const struct symbol_table *tables[] = {&kernel->functions, &kernel->variables};
    for (size_t t = 0; t < COUNT_OF(tables); t++)
        for (size_t i = 0; i < tables[t]->symbols.count; i++)
            if (strcmp(tables[t]->symbols.items[i].name, name) == 0)
                return &tables[t]->symbols.items[i];
    return NULL;
}

static void drop_symbols(struct object *object)
{
    symbol_table_free(&object->functions);
    symbol_table_free(&object->variables);
}

/* Finds how far the kernel had moved from where its symbols say. */
static bool place_kernel(struct object *kernel)
{
    const struct symbol *anchor = symbol_named(kernel, kernel->anchor);
    if (anchor)
        kernel->shift = kernel->anchor_address - anchor->start;
    else
        drop_symbols(kernel);
    return anchor != NULL;
}

/* A listing has no build-id, but perf ends the kernel's mapping at one of these symbols. */
static bool has_recorded_size(const struct object *kernel)
{
    static const char *const ends[] = {"_etext", "_edata", "_end"};
    if (!kernel->recorded_end || !symbol_named(kernel, ends[0]))
        return true;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const struct symbol *end = symbol_named(kernel, ends[i]);
        if (end && end->start + kernel->shift == kernel->recorded_end)
            return true;
    }
    return false;
}

/* Where distributions and `make install` put the image; only its build-id can vouch for it. */
static void find_installed_image(struct object *kernel, const struct search_paths *paths)
{
    static const char *const places[][2] = {{"/usr/lib/debug/boot/vmlinux-", ""},
                                            {"/usr/lib/debug/lib/modules/", "/vmlinux"},
                                            {"/lib/modules/", "/build/vmlinux"},
                                            {"/boot/vmlinux-", ""}};
    for (size_t i = 0; kernel->build_id.length && i < COUNT_OF(places); i++) {
        char *path =
            xasprintf("%s%s%s", places[i][0], kernel->release ? kernel->release : "", places[i][1]);
        kernel->files = find_files(paths, path, &kernel->build_id);
        free(path);
        if (kernel->files.binary || kernel->files.debug)
            return;
        found_files_close(&kernel->files);
    }
}

static void find_image(struct object *kernel, const struct search_paths *paths)
{
    if (!paths->vmlinux) {
        find_installed_image(kernel, paths);
        return;
    }
    struct search_paths exact = *paths;
    exact.symfs = NULL;
    kernel->files = find_files(&exact, paths->vmlinux, &kernel->build_id);
}

void kernel_load(struct object *kernel, const struct search_paths *paths)
{
    if (!kernel->anchor_address)
        return; /* recorded under kptr_restrict */
    find_image(kernel, paths);
    object_add_elf_symbols(kernel);
    if (place_kernel(kernel)) {
        add_kallsyms(kernel, paths, false);
        return;
    }
    kernel->lines_loaded = true; /* there are none that can be placed */
    add_kallsyms(kernel, paths, true);
    if (place_kernel(kernel) && paths->kallsyms && !has_recorded_size(kernel)) {
        kernel->has_other_listing = true;
        kernel->module_lines.count = 0;
        drop_symbols(kernel);
    }
}

/* Modules load somewhere else on each boot, so a listing counts only if the module's first
 * function is in the first page of its mapping. */
void kernel_load_module(struct object *module, struct object *kernel)
{
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < kernel->module_lines.count; i++) {
        if (!span_is(kernel->module_lines.items[i].module, module->name))
            continue;
        struct span line = kernel->module_lines.items[i].symbol, fields = line;
        uint64_t address;
        if (take_hex(&fields, &address) && span_is_nocase(span_word(&fields), "t"))
            lowest = MIN(lowest, address);
        add_kallsyms_line(module, kernel, line, module->anchor_address);
    }
    if (lowest - module->anchor_address >= SMALLEST_PAGE)
        drop_symbols(module);
}
