#include "symbols/jit.h"

#include "base/number.h"
#include "symbols/files.h"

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
void jit_load(struct object *object, const struct search_paths *paths)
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
                                                                 object_listed_name(object, name),
                                                                 .preference = number});
    }
}
