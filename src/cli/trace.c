/* From options to a selection of a store. */
#include "base/parallel.h"
#include "cli/command.h"
#include "cli/progress.h"

static bool read_unit(const struct settings *settings, const char *name, int64_t *ns,
                      struct problem *problem)
{
    const char *text = settings_get(settings, name);
    *ns = text ? time_unit_ns(span_of(text)) : 0;
    return !text || (*ns > 0 && *ns <= NS_PER_S) ||
           problem_set(problem, "--%s %s: give ns, us, ms or s", name, text);
}

static bool read_workers(const struct settings *settings, unsigned *workers,
                         struct problem *problem)
{
    int64_t count = parallel_default_workers();
    bool read = settings_integer(settings, "threads", 1, 1024, &count, problem);
    *workers = (unsigned)MIN(count, MAX_WORKERS);
    return read;
}

bool read_options_from(const struct invocation *invocation, struct read_options *options)
{
    const struct settings *settings = &invocation->settings;
    struct problem problem = {0};
    *options = (struct read_options){.settings = settings,
                                     .format = settings_get(settings, "format"),
                                     .strict = settings_get(settings, "strict") != NULL};
    if (read_unit(settings, "unit", &options->unit_ns, &problem) &&
        read_unit(settings, "time-unit", &options->time_unit_ns, &problem) &&
        settings_duration(settings, "interval", &options->interval_ns, &problem) &&
        read_workers(settings, &options->workers, &problem))
        return true;
    fail_with(&problem);
    return false;
}

void move_ops(struct labels *labels, const struct settings *settings, struct strings *warnings)
{
    for (size_t i = 0; i < settings->count; i++) {
        struct setting setting = settings->items[i];
        bool idle = strcmp(setting.name, "idle") == 0;
        if (!idle && strcmp(setting.name, "work") != 0)
            continue;
        if (!labels_move_ops(labels, setting.value, idle ? KIND_IDLE : KIND_WORK) && warnings)
            strings_add(warnings, "--%s %s matches no operation", setting.name, setting.value);
    }
}

bool trace_select(struct trace *trace, const struct invocation *invocation)
{
    struct problem problem = {0};
    unsigned workers;
    if (read_workers(&invocation->settings, &workers, &problem)) {
        move_ops(&trace->store->labels, &invocation->settings, &trace->store->warnings);
        trace->view = view_new(trace->store, workers);
        if (view_apply_settings(trace->view, &invocation->settings, &problem))
            return true;
    }
    fail_with(&problem);
    return false;
}

bool trace_open(struct trace *trace, const struct invocation *invocation,
                const struct strings *paths)
{
    *trace = (struct trace){store_new(), NULL};
    struct read_options options;
    if (paths->count == 0) {
        fail("no trace given; name a file or a folder, or - for standard input (see --help)");
        return false;
    }
    if (!read_options_from(invocation, &options))
        return false;
    struct problem problem = {0};
    struct progress progress;
    progress_start(&progress);
    options.observer = &progress.observer;
    bool loaded = load_traces(trace->store, paths, &options, &problem);
    progress_end(&progress);
    if (!loaded)
        fail_with(&problem);
    return loaded && trace_select(trace, invocation);
}

void trace_close(struct trace *trace)
{
    view_free(trace->view);
    store_free(trace->store);
    *trace = (struct trace){0};
}
