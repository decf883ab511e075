/* Where the cycles of a memory profile went, and how to read its numbers. */
#include "report/sections/memory.h"

#include "analysis/edges.h"
#include "analysis/memory.h"
#include "report/sections/cells.h"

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

static const char *or_none(const char *text)
{
    return text[0] ? text : "(none)";
}

static void add_companion(struct table *table, const struct labels *labels, const char *key,
                          const struct companion *companion)
{
    const char *text = labels_text(labels, companion->value);
    if (companion->values > 1)
        table_printf(table, "%s +%zu", or_none(text), companion->values - 1);
    else
        table_text(table, strcmp(text, key) == 0 ? "" : text);
}

static struct table *start_table(struct section *section, const struct summary *summary,
                                 const struct breakdown *breakdown)
{
    char *const *names = summary->view->labels->dimension_names;
    char *titles = xasprintf(
        "%s|%s|>count|>total|>share|>p50|>p99|%s", names[breakdown->by],
        breakdown->companion == DIM_NONE ? "" : names[breakdown->companion],
        format_range(summary->extent.min_positive, summary->extent.max, UNIT_CYCLES).text);
    struct table *table = section_table(section, titles);
    free(titles);
    return table;
}

static void describe_breakdown(struct document *document, const struct report *report,
                               const struct breakdown *breakdown, const struct edges *edges)
{
    const struct view *view = report->summary->focus;
    size_t limit = breakdown->by == DIM_LEVEL ? ALL_LEVELS : report_rows(report, breakdown->rows);
    struct grouping *grouping = group_rows(
        view, &(struct group_query){{breakdown->by}, 1, limit, .percentiles = {2, {P50, P99}}});
    struct bin_total *strips = group_histograms(view, grouping, edges->items, edges->count);
    struct companion *companions = breakdown->companion == DIM_NONE
                                       ? xcalloc(grouping->count, sizeof *companions)
                                       : group_companions(view, grouping, breakdown->companion);
    size_t bins = edges->count - 1;
    int64_t peak = 0;
    for (size_t i = 0; i < grouping->count * bins; i++)
        peak = MAX(peak, strips[i].sum);

    struct section *section =
        grouping->count_before_limit > grouping->count
            ? document_section(document, breakdown->id, "%s (%zu of %s)", breakdown->title,
                               grouping->count,
                               format_count((int64_t)grouping->count_before_limit).text)
            : document_section(document, breakdown->id, "%s", breakdown->title);
    struct table *table = start_table(section, report->summary, breakdown);
    for (size_t group = 0; group < grouping->count; group++) {
        const struct figures *figures = &grouping->groups[group].figures;
        const char *key = group_key(grouping, group, 0);
        table_text(table, or_none(key));
        add_companion(table, view->labels, key, &companions[group]);
        table_count(table, figures->count);
        table_latency(table, figures->sum, UNIT_CYCLES);
        table_share(table, figures->sum, grouping->totals[report->summary->focus_kind].sum);
        table_percentile(table, grouping, group, P50, UNIT_CYCLES);
        table_percentile(table, grouping, group, P99, UNIT_CYCLES);
        table_strip(table, &strips[group * bins], bins, peak);
    }
    free(companions);
    free(strips);
    grouping_free(grouping);
}

static bool is_main_table(const struct report *report, dimension dim)
{
    const struct group_query *query = &report->summary->groups->query;
    return query->by_count == 1 && query->by[0] == dim;
}

static void describe_reading(struct document *document, const struct report *report)
{
    const struct view *view = report->summary->view;
    struct section *section = document_section(document, "memory-notes", "Reading these numbers");
    struct strings warnings = {0};
    warn_of_weighting(view, report->summary->groups, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        section_add(section, BLOCK_WARNING, "%s", warnings.items[i]);
    strings_free(&warnings);
    int64_t unmeasured = report->summary->unmeasured;
    if (unmeasured)
        section_add(section, BLOCK_TEXT,
                    "%s %s no measured latency, as is usual for stores: they count only under "
                    "contended cache lines.",
                    format_count(unmeasured).text, unmeasured == 1 ? "sample has" : "samples have");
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
                "Strips show cycles, not samples, along a log scale of latency.");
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
        struct edges edges =
            even_log_edges(summary->extent.min_positive, summary->extent.max, STRIP_BINS);
        for (size_t i = 0; i < COUNT_OF(breakdowns); i++)
            if (!is_main_table(report, breakdowns[i].by) &&
                view_has_dimension(summary->view, breakdowns[i].by))
                describe_breakdown(document, report, &breakdowns[i], &edges);
        describe_memory_source(document, report);
    }
    describe_memory_contention(document, report);
    describe_reading(document, report);
}
