#include "symbols/listings.h"

#include <sys/utsname.h>

#include "base/number.h"
#include "symbols/files.h"

#define LISTING_LIMIT ((size_t)1 << 30)
/* kallsyms gives no sizes. A symbol reaches to the next one, but no further than this. */
#define KERNEL_SYMBOL_LIMIT (UINT64_C(1) << 20)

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

/* Makes a string of the rest of a line of the listing. */
static const char *terminate(struct buffer *listing, struct span name)
{
    listing->data[span_end(name) - listing->data] = '\0';
    return name.data;
}

/* "ffffffff81000000 T _text" */
static void add_kallsyms_line(struct object *kernel, struct span line, uint64_t shift)
{
    struct symbol symbol = {.open_ended = true};
    if (!take_hex(&line, &symbol.start) || symbol.start == 0) /* all 0 under kptr_restrict */
        return;
    struct span type = span_word(&line), name = span_trim(line);
    if (type.length != 1 || !name.length)
        return;
    char letter = to_lower(type.data[0]);
    symbol.start -= shift;
    symbol.end = address_after(symbol.start, KERNEL_SYMBOL_LIMIT);
    symbol.name = terminate(&kernel->listing, name);
    symbol.preference = (letter != 'w') + (letter != 'w' && letter != type.data[0]);
    if (letter == 't' || letter == 'w')
        symbol_table_add(&kernel->functions, symbol);
    else if (letter == 'd' || letter == 'b' || letter == 'r')
        symbol_table_add(&kernel->variables, symbol);
}

/* Modules load somewhere else on every boot, so another boot's listing says nothing of them. */
static void add_kallsyms(struct object *kernel, const struct search_paths *paths, bool with_core)
{
    if (!read_kallsyms(kernel, paths))
        return;
    bool with_modules = is_unmoved(kernel);
    struct span rest = buffer_span(&kernel->listing), line;
    while (span_line(&rest, &line))
        if (span_ends(line, "]") ? with_modules : with_core)
            add_kallsyms_line(kernel, line, kernel->shift);
}

void add_kernel_symbols(struct object *kernel, const struct search_paths *paths)
{
    add_kallsyms(kernel, paths, true);
}

void add_kernel_module_symbols(struct object *kernel, const struct search_paths *paths)
{
    add_kallsyms(kernel, paths, false);
}

static bool read_jit_map(struct object *object, const struct search_paths *paths)
{
    if (!paths->symfs)
        return read_regular_file(object->path, LISTING_LIMIT, &object->listing, NULL);
    char *nested = xasprintf("%s%s", paths->symfs, object->path);
    char *flat = xasprintf("%s/%s", paths->symfs, path_base(object->path));
    bool found = read_regular_file(nested, LISTING_LIMIT, &object->listing, NULL) ||
                 read_regular_file(flat, LISTING_LIMIT, &object->listing, NULL);
    free(nested);
    free(flat);
    return found;
}

/* "7f3a1c000040 80 name, with spaces". Of two entries at one address the later counts. */
void add_jit_symbols(struct object *object, const struct search_paths *paths)
{
    if (!read_jit_map(object, paths))
        return;
    struct span rest = buffer_span(&object->listing), line;
    for (uint32_t number = 0; span_line(&rest, &line); number++) {
        struct span start_text = span_word(&line), size_text = span_word(&line);
        struct span name = span_trim(line);
        uint64_t start, size;
        if (name.length && take_hex(&start_text, &start) && take_hex(&size_text, &size))
            symbol_table_add(&object->functions, (struct symbol){start, address_after(start, size),
                                                                 terminate(&object->listing, name),
                                                                 .preference = number});
    }
}
