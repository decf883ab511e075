#include "tests/fuzz/exercise.h"

#include "parsers/load.h"
#include "report/data/data.h"
#include "report/figures/figures.h"
#include "report/sections/sections.h"
#include "report/text/heatmap.h"
#include "report/web/page.h"

static void draw(const struct report *report, const struct document *document)
{
    struct artifacts files = {0};
    if (!draw_report_figures(&files, report, &(struct problem){0}))
        abort();
    render_browser(artifacts_add(&files, "index.html"), report, document, &files);
    render_markdown(artifacts_add(&files, "summary.md"), document);
    render_percentiles_csv(artifacts_add(&files, "percentiles.csv"), report);
    render_report_heatmaps(artifacts_add(&files, "maps"), report, FILE_TEXT_STYLE);
    artifacts_free(&files);
}

static void report_on(struct buffer *out, const struct store *store, struct trial trial)
{
    struct view *view = view_new(store, trial.workers);
    struct summary *summary = summary_new(view, &(struct group_query){{DIM_OP}, 1}, true);
    struct report report = {summary,
                            {.title = trial.name,
                             .source = trial.name,
                             .filters = "",
                             .command = "latreport",
                             .top = 8,
                             .percentiles = STANDARD_PERCENTILES}};
    struct document document = {0};
    render_summary_json(out, &report, NULL);
    describe_report(&document, &report);
    render_text(out, &document, FILE_TEXT_STYLE);
    if (trial.draw)
        draw(&report, &document);
    document_free(&document);
    summary_free(summary);
    view_free(view);
}

bool exercise(struct buffer *out, struct span bytes, struct trial trial)
{
    struct store *store = store_new();
    struct source *source = source_from_memory(trial.name, bytes, trial.piece);
    struct read_options options = {.format = trial.format, .workers = trial.workers};
    struct problem problem = {0};
    bool loaded = load_source(store, source, &options, &problem);
    if (loaded)
        report_on(out, store, trial);
    else
        buffer_puts(out, problem.text);
    source_close(source);
    store_free(store);
    return loaded;
}
