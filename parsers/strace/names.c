#include "parsers/strace/names.h"

#include "base/pages.h"
#include "parsers/strace/arguments.h"

/* A thread counts as young until so many sets are newer than its own. */
#define YOUNG_THREAD_SETS 64

struct names *names_new(struct labels *labels)
{
    struct names *names = xcalloc(1, sizeof *names);
    names->caches = pages_alloc(sizeof *names->caches);
    names->labels = labels;
    names->fd_dimension = labels_dimension(labels, SPAN("fd"));
    return names;
}

void names_free(struct names *names)
{
    buffer_free(&names->scratch);
    pages_free(names->caches, sizeof *names->caches);
    free(names);
}

/* Takes each leading ".." off *name and a folder off *base: find(1) climbs back that way, and its
 * paths would otherwise grow without end. */
static void climb(struct span *base, struct span *name)
{
    while (span_is(*name, "..") || span_starts(*name, "../")) {
        const char *slash = span_find_last(*base, "/");
        struct span last = slash ? span_between(slash + 1, span_end(*base)) : *base;
        if (last.length == 0 || span_is(last, ".") || span_is(last, ".."))
            return;
        *base = !slash ? SPAN(".") : span_between(base->data, slash + (slash == base->data));
        *name = span_skip(*name, 3);
    }
}

static value_id intern(struct names *names, dimension dim, value_id folder, struct span escaped)
{
    struct buffer *text = &names->scratch;
    while (dim == DIM_FILE && escaped.length > 2 && span_eat(&escaped, "./"))
        continue;
    if (folder != NO_VALUE && (span_is(escaped, ".") || span_is(escaped, "./")))
        return folder;
    struct span base = span_of(labels_text(names->labels, folder));
    climb(&base, &escaped);
    if (escaped.length == 0)
        return labels_value(names->labels, dim, base);
    buffer_clear(text);
    /* -xx writes the slash of an absolute path as an escape. */
    if (base.length > 0 && !span_is(base, ".") && !span_starts(escaped, "\\x2f")) {
        buffer_append(text, base.data, base.length - span_ends(base, "/"));
        buffer_putc(text, '/');
    }
    unescape(text, span_head(escaped, 4 * VALUE_LIMIT));
    return labels_value(names->labels, dim, buffer_span(text));
}

/* The newer of two places for a text, which share a cache line. */
static struct cached_text *entry_for(struct names *names, value_id folder, uint32_t hash)
{
    return &names->caches->texts[(hash + folder * 0x9e3779b1U) * 2 % TEXT_CACHE_SIZE];
}

value_id name_text(struct names *names, dimension dim, value_id folder, struct hashed escaped)
{
    struct span text = escaped.text;
    if (text.length == 0 || names->labels->muted[dim])
        return NO_VALUE;
    if (*text.data == '/')
        folder = NO_VALUE;
    __builtin_prefetch(entry_for(names, folder, escaped.coming));
    struct cached_text *entry = entry_for(names, folder, escaped.hash);
    const struct cached_text *known =
        entry + (entry[1].hash == escaped.hash && entry[1].folder == folder);
    if (known->hash == escaped.hash && known->folder == folder && known->dim == dim &&
        span_equal((struct span){known->ending, known->length}, text))
        return known->value;
    entry[1] = entry[0];
    value_id value = intern(names, dim, folder, text);
    struct span kept = span_of(labels_text(names->labels, value));
    kept = span_skip(kept, kept.length - MIN(kept.length, text.length));
    *entry =
        (struct cached_text){kept.data, value, folder, escaped.hash, (uint16_t)kept.length, dim};
    return value;
}

value_id name_descriptor_number(struct names *names, int32_t fd)
{
    buffer_clear(&names->scratch);
    buffer_printf(&names->scratch, "%d", fd);
    return labels_value(names->labels, names->fd_dimension, buffer_span(&names->scratch));
}

static set_id with_op(struct labels *labels, set_id set, uint32_t op)
{
    return labels_add_kind(labels, labels_with(labels, set, op / 2),
                           op % 2 ? KIND_IDLE : KIND_WORK);
}

/* A short-lived process makes many sorts of call on few files, and an old one few on many. What
 * there is less of comes first, which makes for fewer sets. */
set_id make_row_set(struct names *names, struct cached_set *entry, set_id stem, uint32_t op,
                    value_id object)
{
    struct labels *labels = names->labels;
    if (has_key(&entry[1], (struct row_labels){stem, op, object}))
        return entry[1].set;
    set_id set;
    if (op == NO_VALUE)
        set = labels_with(labels, stem, object);
    else if (object == NO_VALUE || labels->set_count - stem <= YOUNG_THREAD_SETS)
        set = with_op(labels, labels_with(labels, stem, object), op);
    else
        set = labels_with(labels, name_row(names, (struct row_labels){stem, op}), object);
    entry[1] = entry[0];
    *entry = (struct cached_set){{stem, op, object}, set};
    return set;
}
