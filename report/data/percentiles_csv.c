#include <inttypes.h>

#include "base/escape.h"
#include "base/signature.h"
#include "report/data/data.h"

static void put_value(struct buffer *out, int64_t value)
{
    if (value == ABSENT || value == OPEN_END)
        buffer_putc(out, ',');
    else
        buffer_printf(out, ",%" PRId64, value);
}

static void put_header(struct buffer *out, const struct summary *summary)
{
    const struct group_query *query = &summary->groups->query;
    for (size_t i = 0; i < query->by_count; i++) {
        escape_csv(out, summary->view->labels->dimension_names[query->by[i]]);
        buffer_putc(out, ',');
    }
    buffer_puts(out, PERCENTILES_TITLES);
    for (size_t i = 0; i < query->percentiles.count; i++)
        buffer_printf(out, ",%s", percentile_key(query->percentiles.items[i]).text);
    buffer_puts(out, ",max");
    for (size_t i = 0; !summary->exact && i < query->percentiles.count; i++) {
        struct short_text key = percentile_key(query->percentiles.items[i]);
        buffer_printf(out, ",%s_low,%s_high", key.text, key.text);
    }
    buffer_putc(out, '\n');
}

static void put_row(struct buffer *out, const struct summary *summary, size_t group)
{
    const struct grouping *grouping = summary->groups;
    const struct figures *figures = &grouping->groups[group].figures;
    size_t percentiles = grouping->query.percentiles.count;
    for (size_t i = 0; i < grouping->query.by_count; i++) {
        escape_csv(out, group_key(grouping, group, i));
        buffer_putc(out, ',');
    }
    buffer_printf(out, "%s,%s", kind_name(grouping->groups[group].kind),
                  unit_name(summary->view->unit));
    const int64_t values[] = {figures->count, figures->errors, figures->sum,
                              figures->self,  figures->min,    figures_mean(figures)};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        put_value(out, values[i]);
    for (size_t i = 0; i < percentiles; i++)
        put_value(out, group_percentile_at(grouping, group, i).value);
    put_value(out, figures->max);
    for (size_t i = 0; !summary->exact && i < percentiles; i++) {
        put_value(out, group_percentile_at(grouping, group, i).low);
        put_value(out, group_percentile_at(grouping, group, i).high);
    }
    buffer_putc(out, '\n');
}

void render_percentiles_csv(struct buffer *out, const struct report *report)
{
    put_header(out, report->summary);
    for (size_t group = 0; group < report->summary->groups->count; group++)
        put_row(out, report->summary, group);
}
