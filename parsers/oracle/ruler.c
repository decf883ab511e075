#include "parsers/oracle/ruler.h"

#define TAB_WIDTH 8
/* The widest line that SQL*Plus can print. */
#define LINESIZE_LIMIT 32767

bool ruler_parse(struct span line, struct ruler *ruler)
{
    ruler->count = 0;
    bool has_run = false;
    for (size_t i = 0; i < line.length; i++) {
        char c = line.data[i];
        if (c == ' ' || c == '|' || c == ',' || c == ';')
            continue;
        if (c != '-' && c != '~')
            return false;
        bool continues = i > 0 && line.data[i - 1] == c;
        if (!continues && ruler->count == MAX_CELLS)
            break;
        if (!continues) {
            ruler->columns[ruler->count].start = i;
            ruler->columns[ruler->count++].width = 0;
        }
        has_run |= ++ruler->columns[ruler->count - 1].width >= 3;
    }
    return has_run;
}

void ruler_cut(const struct ruler *ruler, struct span line, struct cells *cells)
{
    cells->count = ruler->count;
    for (size_t i = 0; i < ruler->count; i++)
        cells->items[i] =
            span_trim(span_head(span_skip(line, ruler->columns[i].start), ruler->columns[i].width));
}

struct span ruler_straighten(struct span line, struct buffer *scratch)
{
    span_eat(&line, "\f");
    line = span_head(line, LINESIZE_LIMIT);
    if (line.length == 0 || !memchr(line.data, '\t', line.length))
        return line;
    buffer_clear(scratch);
    for (size_t i = 0; i < line.length; i++) {
        if (line.data[i] == '\t')
            buffer_repeat(scratch, " ", TAB_WIDTH - scratch->length % TAB_WIDTH);
        else
            buffer_putc(scratch, line.data[i]);
    }
    return buffer_span(scratch);
}
