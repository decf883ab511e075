#include "parsers/histogram/value_rows.h"

#include "base/number.h"

/* Labels beyond this are wrapped negatives; the limit keeps sums of edges from overflowing. */
#define LABEL_MAX (INT64_C(1) << 60)

static bool is_header(struct span line, const char *rule)
{
    if (!span_ends(line, "count") || !span_eat(&line, "value"))
        return false;
    return span_starts(span_trim_left(line), rule);
}

bool is_systemtap_header(struct span line)
{
    return is_header(line, "|--");
}

bool is_dtrace_header(struct span line)
{
    return is_header(line, "--") && span_find(line, " Distribution ");
}

enum relation { ORDINARY, BELOW, ABOVE, AT_LEAST };

struct row {
    enum relation relation;
    int64_t label, count;
};

static bool parse_row(struct span line, struct row *row)
{
    row->relation = span_eat(&line, ">=")  ? AT_LEAST
                    : span_eat(&line, ">") ? ABOVE
                    : span_eat(&line, "<") ? BELOW
                                           : ORDINARY;
    line = span_trim_left(line);
    if (!take_integer(&line, &row->label))
        return false;
    row->label = CLAMP(row->label, -LABEL_MAX, LABEL_MAX);
    line = span_trim_left(line);
    while (span_eat(&line, "@")) /* DTrace draws to the left too, if any count is negative */
        ;
    if (!span_eat(&line, "|"))
        return false;
    while (line.length > 0 &&
           (line.data[0] == '@' || is_blank(line.data[0]) || (unsigned char)line.data[0] >= 0x80))
        line = span_skip(line, 1);
    return take_count(&line, &row->count) && line.length == 0;
}

static int64_t doubled(int64_t low)
{
    return low > 0 ? 2 * low : low / 2 + (low == 0);
}

/* The upper edge of the held row when no neighbour shows it. */
static int64_t implied_edge(const struct value_rows *rows)
{
    int64_t low = rows->row.low;
    if (!rows->linear)
        return doubled(low);
    return rows->step ? low + rows->step : OPEN_END;
}

static void release(struct value_rows *rows, int64_t high, struct bins *out)
{
    if (rows->held)
        bins_add(out, rows->row.low, high, rows->row.count);
    rows->held = false;
}

static void take_ordinary(struct value_rows *rows, struct row row, struct bins *out)
{
    bool rises = rows->held && row.label > rows->row.low;
    if (rises && !rows->after_gap) {
        rows->step = row.label - rows->row.low;
        rows->linear |= row.label != doubled(rows->row.low);
    }
    release(rows,
            rises ? MIN(row.label, rows->after_gap ? implied_edge(rows) : OPEN_END)
                  : implied_edge(rows),
            out);
    rows->linear |= row.label > 0 && (row.label & (row.label - 1)) != 0;
    rows->row = (struct bin){row.label, OPEN_END, row.count};
    rows->held = true;
    rows->after_gap = false;
}

bool value_rows_take(struct value_rows *rows, struct span line, struct bins *out)
{
    struct row row;
    if (span_is(line, "~")) {
        rows->after_gap = true;
        return true;
    }
    if (!parse_row(line, &row))
        return false;
    if (row.relation == BELOW) {
        rows->linear = true;
        bins_add(out, row.label > 0 ? 0 : row.label - 1, row.label, row.count);
    } else if (row.relation == ABOVE) {
        /* SystemTap repeats the last ordinary row's label, so the overflow is a step higher. */
        int64_t edge = row.label + MAX(rows->step, 1);
        release(rows, rows->after_gap ? MIN(edge, implied_edge(rows)) : edge, out);
        bins_add(out, edge, OPEN_END, row.count);
    } else {
        take_ordinary(rows, row, out);
        if (row.relation == AT_LEAST)
            release(rows, OPEN_END, out);
    }
    return true;
}

void value_rows_finish(struct value_rows *rows, struct bins *out)
{
    release(rows, implied_edge(rows), out);
    *rows = (struct value_rows){0};
}
