#include "cli/watch_intake.h"

#include "cli/command.h"

enum {
    /* Rows are kept for a while, since the second interval tells the length of the first. */
    COLUMNS_KEPT = 3,
    ROWS_KEPT = 20000,
    LABEL_SETS_KEPT = 4096,
};

/* A store that borrows all it has from `store`, but holds only the rows not yet taken. */
static struct store new_rows_of(const struct intake *intake)
{
    struct store part = *intake->store;
    part.warnings = (struct strings){0};
    part.unmeasured = (struct rows){0};
    part.unfinished.count = 0;
    part.events.chunks.count -= intake->chunks;
    part.buckets.count -= intake->buckets;
    if (intake->chunks > 0)
        part.events.chunks.items += intake->chunks;
    if (intake->buckets > 0)
        part.buckets.items += intake->buckets;
    return part;
}

static bool rows_were_corrected(const struct intake *intake)
{
    const struct store *store = intake->store;
    const struct input *input = store->inputs.items[0];
    return input->unit != intake->unit || input->clock != intake->clock ||
           store->buckets.count < intake->buckets ||
           (intake->buckets > 0 && store->buckets.items[0].from != intake->first_from);
}

static bool is_selected_by(const struct intake *intake, dimension dim)
{
    const struct settings *settings = intake->settings;
    const struct labels *labels = &intake->store->labels;
    size_t cursor = 0;
    for (const char *test; (test = settings_next(settings, "where", &cursor));)
        if (labels_find_dimension(labels, span_trim((struct span){test, strcspn(test, "!=")})) ==
            dim)
            return true;
    if (dim == DIM_OP)
        return settings_get(settings, "idle") || settings_get(settings, "work");
    if (dim == DIM_PID || dim == DIM_TID)
        return settings_get(settings, "pid");
    return dim == DIM_DEVICE && settings_get(settings, "device");
}

/* Names that nothing will look at are no longer kept once they have become many. */
static void limit_labels(const struct intake *intake)
{
    struct labels *labels = &intake->store->labels;
    if (labels->set_count < LABEL_SETS_KEPT)
        return;
    for (size_t dim = 0; dim < labels->dimension_count; dim++) {
        bool shown = dim == DIM_KIND || (dim == DIM_OP && labels->values_in[dim] < LABEL_SETS_KEPT);
        if (!shown && !is_selected_by(intake, (dimension)dim))
            labels_mute(labels, (dimension)dim);
    }
}

static void mark_taken(struct intake *intake)
{
    struct store *store = intake->store;
    if (!intake->keeps_rows) {
        limit_labels(intake);
        if (intake->window->added >= COLUMNS_KEPT || store_row_count(store) > ROWS_KEPT)
            store_drop_rows(store);
    }
    intake->rows = store_row_count(store);
    intake->chunks = store->events.chunks.count;
    intake->buckets = store->buckets.count;
    intake->unit = store->inputs.items[0]->unit;
    intake->clock = store->inputs.items[0]->clock;
    intake->first_from = store->buckets.count > 0 ? store->buckets.items[0].from : 0;
}

static bool add_to_window(struct intake *intake, struct store *part, int64_t arrival,
                          struct problem *problem)
{
    if (!store_finish(part, problem))
        return false;
    if (!intake->any_rows)
        intake->start = part->start;
    intake->any_rows = true;
    part->start = intake->start;
    struct view *view = view_new(part, 1);
    bool selected = view_apply_settings(view, intake->settings, problem);
    if (selected)
        window_add(intake->window, view, arrival);
    view_free(view);
    return selected;
}

bool intake_take(struct intake *intake, int64_t arrival, struct problem *problem)
{
    if (intake->store->inputs.count == 0)
        return true;
    store_seal(intake->store);
    if (intake->any_rows && rows_were_corrected(intake)) {
        window_clear(intake->window);
        intake->chunks = intake->buckets = 0;
        intake->any_rows = false;
    }
    move_ops(&intake->store->labels, intake->settings, NULL);
    struct store part = new_rows_of(intake);
    bool taken = part.events.chunks.count + part.buckets.count == 0 ||
                 add_to_window(intake, &part, arrival, problem);
    strings_free(&part.warnings);
    mark_taken(intake);
    return taken;
}
