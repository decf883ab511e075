/* Where the cycles of a memory profile went, and how to read its numbers. */
#include "report/sections/memory.h"

#include <math.h>

#include "analysis/memory.h"

#define STRIP_BINS 20
#define ALL_LEVELS 32
#define USUAL_ROWS 8

/* One table of cycles by a dimension. */
struct breakdown {
    const char *id, *title;
    dimension by;
    dimension companion; /* named beside each row, or DIM_NONE */
    size_t rows;
};

static const struct breakdown breakdowns[] = {
    {"memory-levels", "Cycles by memory level", DIM_LEVEL, DIM_NONE, ALL_LEVELS},
    {"memory-functions", "Top functions", DIM_FUNCTION, DIM_MODULE, USUAL_ROWS},
    {"memory-lines", "Top source lines", DIM_LINE, DIM_FUNCTION, USUAL_ROWS},
    {"memory-symbols", "Top variables and regions", DIM_SYMBOL, DIM_NONE, 5},
    {"memory-addresses", "Top addresses", DIM_ADDRESS, DIM_SYMBOL, 5},
};

/* Logarithmic bins of whole cycles, the same for every table. */
struct strip_scale {
    int64_t edges[STRIP_BINS + 1];
    size_t bins;
};

static struct strip_scale strip_scale_of(const struct extent *extent)
{
    int64_t low = MAX(extent->min, 1), high = MAX(extent->max, low) + 1;
    struct strip_scale scale = {{low}};
    for (int step = 1; step <= STRIP_BINS; step++) {
        double edge = (double)low * pow((double)high / (double)low, (double)step / STRIP_BINS);
        int64_t rounded = step == STRIP_BINS ? high : MIN(llround(edge), high);
        if (rounded > scale.edges[scale.bins])
            scale.edges[++scale.bins] = rounded;
    }
    return scale;
}

static const char *or_none(const char *text)
{
    return text[0] ? text : "(none)";
}

static void add_companion(struct table *table, const struct labels *labels,
                          const struct companion *companion)
{
    const char *text = labels_text(labels, companion->value);
    if (companion->values > 1)
        table_printf(table, "%s and %zu more", or_none(text), companion->values - 1);
    else
        table_text(table, text);
}

static struct table *start_table(struct section *section, const struct labels *labels,
                                 const struct breakdown *breakdown, const struct strip_scale *scale)
{
    char *titles = xasprintf(
        "%s|%s|>samples|>cycles|>share|>p50|>p99|%s to %s", labels->dimension_names[breakdown->by],
        breakdown->companion == DIM_NONE ? "" : labels->dimension_names[breakdown->companion],
        format_count(scale->edges[0]).text,
        format_latency_round(scale->edges[scale->bins] - 1, UNIT_CYCLES).text);
    struct table *table = section_table(section, titles);
    free(titles);
    return table;
}

static void describe_breakdown(struct document *document, const struct report *report,
                               const struct breakdown *breakdown, const struct strip_scale *scale)
{
    const struct view *view = report->summary->focus;
    size_t limit = breakdown->by == DIM_LEVEL ? ALL_LEVELS : report_rows(report, breakdown->rows);
    struct grouping *grouping = group_rows(
        view, &(struct group_query){{breakdown->by}, 1, limit, .percentiles = {2, {P50, P99}}});
    struct bin_total *bins = group_histograms(view, grouping, scale->edges, scale->bins + 1);
    struct companion *companions = breakdown->companion == DIM_NONE
                                       ? xcalloc(grouping->count, sizeof *companions)
                                       : group_companions(view, grouping, breakdown->companion);
    int64_t peak = 0;
    for (size_t i = 0; i < grouping->count * scale->bins; i++)
        peak = MAX(peak, bins[i].sum);

    struct section *section =
        grouping->count_before_limit > grouping->count
            ? document_section(document, breakdown->id, "%s (%zu of %s)", breakdown->title,
                               grouping->count,
                               format_count((int64_t)grouping->count_before_limit).text)
            : document_section(document, breakdown->id, "%s", breakdown->title);
    struct table *table = start_table(section, view->labels, breakdown, scale);
    for (size_t group = 0; group < grouping->count; group++) {
        const struct figures *figures = &grouping->groups[group].figures;
        table_text(table, or_none(group_key(grouping, group, 0)));
        add_companion(table, view->labels, &companions[group]);
        table_count(table, figures->count);
        table_latency(table, figures->sum, UNIT_CYCLES);
        table_share(table, figures->sum, grouping->totals[report->summary->focus_kind].sum);
        table_percentile(table, grouping, group, P50, UNIT_CYCLES);
        table_percentile(table, grouping, group, P99, UNIT_CYCLES);
        table_strip(table, &bins[group * scale->bins], scale->bins, peak);
    }
    free(companions);
    free(bins);
    grouping_free(grouping);
}

static bool is_main_table(const struct report *report, dimension dim)
{
    const struct group_query *query = &report->summary->groups->query;
    return query->by_count == 1 && query->by[0] == dim;
}

/* Appends "L2 (14.1%)". */
static void name_top_group(struct buffer *out, const struct grouping *grouping)
{
    const struct group *top = &grouping->groups[0];
    group_name(out, grouping, 0);
    buffer_printf(
        out, " (%s)",
        format_share((double)top->figures.sum, (double)grouping->totals[top->kind].sum).text);
}

static void warn_if_weightings_differ(struct section *section, const struct view *view,
                                      const struct grouping *current)
{
    struct grouping *other = regroup_if_top_differs(view, current);
    if (!other)
        return;
    struct buffer text = {0};
    buffer_puts(&text, "The weighting changes what is on top: ");
    name_top_group(&text, view->weight_by_period ? other : current);
    buffer_puts(&text, " with each sample counted once, as perf does, but ");
    name_top_group(&text, view->weight_by_period ? current : other);
    section_add(section, BLOCK_WARNING,
                "%s with each counted for its sampling period (--weight period), which is the "
                "unbiased estimate.",
                buffer_text(&text));
    buffer_free(&text);
    grouping_free(other);
}

static void describe_reading(struct document *document, const struct report *report)
{
    const struct view *view = report->summary->view;
    struct section *section = document_section(document, "memory-notes", "Reading these numbers");
    warn_if_weightings_differ(section, view, report->summary->groups);
    if (!is_main_table(report, DIM_LEVEL) && periods_vary(view)) {
        struct grouping *levels = group_rows(view, &(struct group_query){{DIM_LEVEL}, 1});
        warn_if_weightings_differ(section, view, levels);
        grouping_free(levels);
    }
    if (view->store->threshold > 0)
        section_add(section, BLOCK_NOTE,
                    "Only loads slower than the threshold of %s cycles were sampled, so every "
                    "figure describes that tail, not all loads.",
                    format_count(view->store->threshold).text);
    else
        section_add(section, BLOCK_NOTE, "The recording states no sampling threshold.");
    section_add(section, BLOCK_NOTE,
                "The hardware measures from issue to retire, so a fast load behind a slow one "
                "looks slow.");
    section_add(section, BLOCK_NOTE,
                "Strips show cycles, not samples, on a log scale of latency: 2 loads of 100 cycles "
                "stand twice as high as 10 loads of 10.");
    if (view->weight_by_period)
        section_add(
            section, BLOCK_NOTE,
            "Each sample counts for its sampling period, so counts and totals are estimates "
            "for the whole run.");
}

void describe_memory(struct document *document, const struct report *report)
{
    const struct summary *summary = report->summary;
    if (!is_memory_profile(summary->view))
        return;
    if (summary->extent.events > 0) {
        struct strip_scale scale = strip_scale_of(&summary->extent);
        for (size_t i = 0; i < COUNT_OF(breakdowns); i++)
            if (!is_main_table(report, breakdowns[i].by) &&
                view_has_dimension(summary->view, breakdowns[i].by))
                describe_breakdown(document, report, &breakdowns[i], &scale);
        describe_memory_source(document, report);
    }
    describe_memory_contention(document, report);
    describe_reading(document, report);
}
