#include "parsers/perf/address_labels.h"

#include "base/units.h"

struct address_labels address_labels_new(struct labels *labels)
{
    return (struct address_labels){
        labels, !labels->values_in[DIM_ADDRESS] && !labels->values_in[DIM_CACHELINE] &&
                    !labels->muted[DIM_ADDRESS] && !labels->muted[DIM_CACHELINE]};
}

void address_labels_free(struct address_labels *index)
{
    map_free(&index->lines);
    free(index->seen.items);
}

/* "0x7f3a1c000040", at the end of *room. */
static struct span hexadecimal(struct short_text *room, uint64_t number)
{
    char *end = room->text + sizeof room->text, *start = end;
    do
        *--start = "0123456789abcdef"[number % 16];
    while (number /= 16);
    *--start = 'x';
    *--start = '0';
    return span_between(start, end);
}

/* labels_with without its look-up. It may repeat a set, which costs less than finding it. */
static set_id with_unsought(struct labels *labels, set_id set, value_id value)
{
    set_id extended = labels_add_blank(labels, set);
    labels_fill_in(labels, extended, value);
    return extended;
}

static set_id add_again(struct labels *labels, set_id set, struct seen_address *seen)
{
    struct label_link latest = labels->links[seen->set];
    if (labels->links[latest.parent].parent != set)
        seen->set = labels_with(labels, labels_with(labels, set, seen->cacheline), latest.value);
    return seen->set;
}

set_id address_labels_add(struct address_labels *index, set_id set, uint64_t address)
{
    struct labels *labels = index->labels;
    struct short_text room;
    uint8_t offset = address % CACHE_LINE_BYTES;
    if (!index->is_alone) {
        set = labels_add(labels, set, DIM_CACHELINE, hexadecimal(&room, address - offset));
        return labels_add(labels, set, DIM_ADDRESS, hexadecimal(&room, address));
    }
    uint64_t *line = map_insert(&index->lines, address / CACHE_LINE_BYTES);
    uint64_t bit = UINT64_C(1) << (32 + offset / 2);
    uint32_t head = (uint32_t)*line;
    for (uint32_t at = *line & bit ? head : 0; at; at = index->seen.items[at - 1].next)
        if (index->seen.items[at - 1].offset == offset)
            return add_again(labels, set, &index->seen.items[at - 1]);

    set = head ? with_unsought(labels, set, index->seen.items[head - 1].cacheline)
               : labels_add_new(labels, set, DIM_CACHELINE, hexadecimal(&room, address - offset));
    value_id cacheline = labels->links[set].value;
    set = labels_add_new(labels, set, DIM_ADDRESS, hexadecimal(&room, address));
    *ARRAY_PUSH(&index->seen) = (struct seen_address){set, cacheline, head, offset};
    *line = (*line ^ head) | bit | index->seen.count;
    return set;
}
