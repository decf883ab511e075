#include "parsers/table/csv_plain.h"

#include "base/cpu.h"
#include "parsers/table/csv_digits.h"

/* Marks are found for so much text at a time, so that they stay in the nearest cache. */
#define STRETCH_LINES 128
#define STRETCH_BYTES ((size_t)16 << 10)

/* `marks` starts at the end of the line before. */
static ALWAYS_INLINE struct span cell_at(const char *text, const uint32_t *marks, size_t field)
{
    uint32_t start = marks[field] + 1, end = marks[field + 1];
    return (struct span){text + start, end - start - (end > start && text[end - 1] == '\r')};
}

static ALWAYS_INLINE bool parse_time(const struct csv_batch *batch, const struct time_field *time,
                                     struct span cell, int64_t *ns)
{
    if (time->style == TIME_IS_DATE)
        return recall_minute(&batch->minute, cell, ns);
    return parse_plain_digits(cell, &time->number, ns) && *ns <= TIME_MAX;
}

/* Each run is taken with the mark after it, which shows where it ends. */
static ALWAYS_INLINE uint32_t key_of(struct label_keys *keys, const struct csv_layout *layout,
                                     const char *text, const uint32_t *marks)
{
    struct key_draft draft = label_key_begin(keys);
    const struct field_run *run = layout->label_runs.items;
    for (size_t left = layout->label_runs.count; left > 0; left--, run++) {
        uint32_t start = marks[run->first] + 1;
        label_key_add_text(&draft, text + start, marks[run->last + 1] + 1 - start);
    }
    return label_key_finish(keys, draft, KEY_OF_RAW_TEXT);
}

static ALWAYS_INLINE void add_rows(struct csv_batch *batch, const struct csv_layout *layout)
{
    struct plain_stretch *stretch = &batch->stretch;
    const char *text = stretch->text;
    const uint32_t *marks = stretch->marks.items + stretch->next_mark;
    const uint32_t *last_mark = stretch->marks.items + stretch->marks.count - 1;
    int64_t *numbers = batch->numbers.items + batch->numbers.count;
    size_t line = batch->rows.count, columns = layout->columns;
    for (; (size_t)(last_mark - marks) >= columns; line++, marks += columns) {
        int64_t time, latency;
        if (marks[columns] + stretch->offset != batch->line_ends.items[line] ||
            !parse_time(batch, &layout->time, cell_at(text, marks, layout->time.field), &time) ||
            !parse_plain_digits(cell_at(text, marks, layout->latency_field), &layout->latency,
                                &latency) ||
            latency > LATENCY_MAX)
            break;
        const struct number_field *number = layout->numbers.items;
        for (size_t left = layout->numbers.count; left > 0; left--, number++, numbers++) {
            struct span cell = cell_at(text, marks, number->field);
            if (UNLIKELY(!parse_plain_digits(cell, &number->format, numbers)) &&
                csv_parse_number(span_trim(cell), &number->format, numbers) != CELL_OK)
                *numbers = NO_NUMBER;
        }
        batch->rows.items[line] =
            (struct csv_row){time, latency, key_of(&batch->keys, layout, text, marks), ROW_EVENT};
    }
    stretch->next_mark = (size_t)(marks - stretch->marks.items);
    batch->numbers.count = (size_t)(numbers - batch->numbers.items);
    batch->rows.count = line;
}

VECTOR_TWINS(add_rows, (struct csv_batch * batch, const struct csv_layout *layout), (batch, layout))

/* Starts a stretch at the batch's next line. It stops short of any quote. */
static void begin_stretch(struct csv_batch *batch, const struct csv_layout *layout,
                          struct span block, uint32_t offset)
{
    struct plain_stretch *stretch = &batch->stretch;
    size_t last = MIN(batch->rows.count + STRETCH_LINES, batch->line_ends.count) - 1;
    struct span text = span_skip(span_head(block, batch->line_ends.items[last] + 1), offset);
    text = span_head(text, STRETCH_BYTES);
    const char *quote = memchr(text.data, '"', text.length);
    if (quote)
        text = span_between(text.data, quote);
    csv_find_marks(text, layout->separator, &stretch->marks);
    stretch->text = text.data;
    stretch->offset = offset;
    stretch->end = offset + (uint32_t)text.length;
    stretch->next_mark = 0;
}

static bool suits(const struct csv_layout *layout)
{
    return layout->separator != BLANKS && layout->dialect != DIALECT_EXPORT &&
           layout->latency_field != NO_FIELD && layout->time.field != NO_FIELD &&
           (layout->time.style == TIME_IS_NUMBER || layout->time.style == TIME_IS_DATE);
}

void csv_add_plain_rows(struct csv_batch *batch, const struct csv_layout *layout, struct span block)
{
    struct plain_stretch *stretch = &batch->stretch;
    while (suits(layout) && batch->rows.count < batch->line_ends.count) {
        size_t line = batch->rows.count;
        uint32_t offset = line > 0 ? batch->line_ends.items[line - 1] + 1 : 0;
        if (line == 0 || batch->line_ends.items[line] >= stretch->end)
            begin_stretch(batch, layout, block, offset);
        if (batch->line_ends.items[line] >= stretch->end)
            return;
        /* The general way may have taken some lines. */
        while (stretch->marks.items[stretch->next_mark] + 1 + stretch->offset != offset)
            stretch->next_mark++;
        label_keys_reserve(&batch->keys, STRETCH_LINES,
                           STRETCH_BYTES / sizeof(uint64_t) +
                               STRETCH_LINES * layout->label_runs.count);
        csv_batch_reserve_numbers(batch, layout, STRETCH_LINES);
        add_rows_fastest(batch, layout);
        if (batch->rows.count < batch->line_ends.count &&
            batch->line_ends.items[batch->rows.count] < stretch->end)
            return;
    }
}
