#include "parsers/histogram/names.h"

static struct span take_name_word(struct span *name)
{
    while (name->length > 0 && !is_letter(name->data[0]))
        *name = span_skip(*name, 1);
    size_t length = 0;
    while (length < name->length && is_letter(name->data[length]) &&
           !(length > 0 && name->data[length - 1] >= 'a' && name->data[length] < 'a'))
        length++;
    struct span word = span_head(*name, length);
    *name = span_skip(*name, length);
    return word;
}

static bool is_among(struct span word, const char *const *words)
{
    for (; *words; words++)
        if (span_is_nocase(word, *words))
            return true;
    return false;
}

struct meaning name_meaning(struct span name)
{
    static const char *const amounts[] = {
        "byte",   "bytes",   "kbytes",  "mbytes", "kb",      "kib",   "mb",      "mib",     "size",
        "sizes",  "sz",      "iosize",  "len",    "length",  "qlen",  "runqlen", "runqocc", "depth",
        "qdepth", "pages",   "sectors", "blocks", "packets", "count", "counts",  "offset",  "cpu",
        "cwnd",   "backlog", "percent", "ret",    "retval",  "iops",  NULL};
    static const char *const times[] = {"lat",  "latency",  "latencies", "time",  "times",
                                        "dur",  "duration", "delay",     "delta", "elapsed",
                                        "wait", "rtt",      NULL};
    struct meaning meaning = {0};
    bool amount = false, after_per = false;
    size_t words = 0;
    for (struct span word; (word = take_name_word(&name)).length > 0; words++) {
        /* One letter, "min" and the like mean too many other things. */
        int64_t unit = word.length > 1 ? time_unit_ns(word) : 0;
        if (unit && unit <= NS_PER_S && after_per)
            return (struct meaning){.not_time = true};
        if (unit && unit <= NS_PER_S)
            meaning.unit_ns = unit;
        amount |= is_among(word, amounts);
        meaning.timelike |= is_among(word, times);
        after_per = span_is_nocase(word, "per");
    }
    meaning.only_unit = meaning.unit_ns && words == 1;
    meaning.not_time = amount && !meaning.unit_ns && !meaning.timelike;
    return meaning;
}

static bool is_disk_name(struct span word)
{
    static const char *const patterns[] = {
        "[shv]d[a-z]", "[shv]d[a-z][0-9]*", "sd[a-z][a-z]", "xvd[a-z]*",    "nvme[0-9]*",
        "dm-[0-9]*",   "md[0-9]*[0-9]",     "loop[0-9]*",   "mmcblk[0-9]*", "sd[0-9]*"};
    char text[24] = "";
    if (word.length < 3 || word.length >= sizeof text)
        return false;
    memcpy(text, word.data, word.length);
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (glob_match(patterns[i], text))
            return true;
    return false;
}

set_id label_with_key(struct labels *labels, set_id set, struct span key)
{
    struct span rest = key, part;
    while (key.length > 0 && span_field(&rest, ',', &part))
        if (is_disk_name(span_trim(part)))
            set = labels_add(labels, set, DIM_DEVICE, span_trim(part));
    return labels_add(labels, set, DIM_OP, key);
}

void append_words(struct buffer *out, struct span text)
{
    for (struct span word; out->length < VALUE_LIMIT && (word = span_word(&text)).length > 0;) {
        if (out->length > 0)
            buffer_putc(out, ' ');
        buffer_append(out, word.data, MIN(word.length, VALUE_LIMIT));
    }
}

bool is_greeting(struct span line)
{
    return span_starts(line, "Tracing") || span_starts(line, "Attaching ") ||
           span_starts(line, "Attached ") || span_starts(line, "Sampling ") ||
           (span_starts(line, "dtrace: ") && span_find(line, " matched "));
}

bool is_chatter(struct span line)
{
    struct span rest = line, first = span_word(&rest);
    return is_greeting(line) || span_starts(line, "Detaching") || span_starts(line, "Exiting") ||
           span_starts(line, "dtrace: ") || span_starts(line, "WARNING: ") ||
           span_starts(line, "Pass ") || span_find(line, "Ctrl-C") || span_find(line, "]$ ") ||
           span_find(line, "]# ") || span_ends(first, "$") || span_ends(first, "#");
}
