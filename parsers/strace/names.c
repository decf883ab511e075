#include "parsers/strace/names.h"

#include "parsers/strace/arguments.h"

struct names *names_new(struct labels *labels)
{
    struct names *names = xcalloc(1, sizeof *names);
    names->labels = labels;
    names->fd_dimension = labels_dimension(labels, SPAN("fd"));
    return names;
}

void names_free(struct names *names)
{
    buffer_free(&names->scratch);
    free(names);
}

static value_id intern(struct names *names, dimension dim, value_id folder, struct span escaped)
{
    struct buffer *text = &names->scratch;
    buffer_clear(text);
    unescape(text, span_head(escaped, 4 * VALUE_LIMIT));
    struct span name = buffer_span(text);
    while (dim == DIM_FILE && name.length > 2 && span_eat(&name, "./"))
        continue;
    if (folder == NO_VALUE || span_starts(name, "/"))
        return labels_value(names->labels, dim, name);
    const char *base = labels_text(names->labels, folder);
    if (span_is(name, ".") || span_is(name, "./"))
        return folder;
    if (strcmp(base, ".") == 0)
        return labels_value(names->labels, dim, name);
    char *path =
        xasprintf("%s%s%.*s", base, span_ends(span_of(base), "/") ? "" : "/", SPAN_ARGS(name));
    value_id value = labels_value(names->labels, dim, span_of(path));
    free(path);
    return value;
}

value_id name_text(struct names *names, dimension dim, value_id folder, struct span escaped)
{
    if (escaped.length == 0 || names->labels->muted[dim])
        return NO_VALUE;
    if (*escaped.data == '/')
        folder = NO_VALUE;
    /* With equal texts, equal hashes prove an equal folder and dimension. */
    uint64_t hash =
        hash_bytes(escaped) + ((uint64_t)folder << 8 | dim) * UINT64_C(0x9e3779b97f4a7c15);
    struct cached_text *entry = &names->texts[hash >> 51];
    if (entry->hash == hash && span_equal((struct span){entry->ending, entry->length}, escaped))
        return entry->value;
    value_id value = intern(names, dim, folder, escaped);
    struct span text = span_of(labels_text(names->labels, value));
    struct span ending = span_skip(text, text.length - MIN(text.length, escaped.length));
    *entry = (struct cached_text){hash, ending.data, (uint32_t)ending.length, value};
    return value;
}

value_id name_descriptor_number(struct names *names, int32_t fd)
{
    buffer_clear(&names->scratch);
    buffer_printf(&names->scratch, "%d", fd);
    return labels_value(names->labels, names->fd_dimension, buffer_span(&names->scratch));
}

set_id make_row_set(struct names *names, struct row_labels key, bool idle)
{
    set_id set = labels_with(names->labels, key.thread, key.op);
    set = labels_add_kind(names->labels, set, idle ? KIND_IDLE : KIND_WORK);
    return labels_with(names->labels, labels_with(names->labels, set, key.object), key.error);
}
