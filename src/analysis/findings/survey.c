#include "analysis/findings/survey.h"

#include <math.h>

#include "analysis/findings/plan.h"
#include "analysis/findings/samples.h"
#include "base/parallel.h"

/* If the glance was misleading, the sample is halved until it has no more rows than this. */
#define MAX_SAMPLE_ROWS 150000
/* Beyond this the sums in a slot could wrap around. */
#define MAX_TIMED_COUNT 1e16
/* With fewer histograms than this, no time is usual or unusual. */
#define MIN_INTERVALS 5
#define MIN_ROWS_FOR_USUAL 10

/* One worker's share of the pass. */
struct gathered {
    struct slot (*slots)[SLOTS];
    struct pulse *pulses;
    struct presence *threads;
    ARRAY(struct sample) rows;
    unsigned halvings;
};

struct pass {
    const struct survey *survey;
    const struct plan *plan;
    uint32_t draws[CHUNK_ROWS]; /* by row; each batch adds a draw of its own */
    struct gathered workers[MAX_WORKERS];
};

static uint32_t draw(uint64_t id)
{
    uint64_t mixed = (id + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((mixed ^ mixed >> 32) * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
}

static void halve_to(struct gathered *gathered, unsigned halvings)
{
    size_t kept = 0;
    for (size_t i = 0; i < gathered->rows.count; i++)
        if (draw(~gathered->rows.items[i].id) <= UINT32_MAX >> halvings)
            gathered->rows.items[kept++] = gathered->rows.items[i];
    gathered->rows.count = kept;
    gathered->halvings = halvings;
}

static void keep_row(const struct plan *plan, struct gathered *gathered, const struct batch *batch,
                     size_t row, size_t slot)
{
    uint16_t series = plan->routes[batch->labels[row]].series;
    uint32_t keep = plan->keep[series][latency_level(batch->latency[row], plan->finest)];
    struct sample sample = {
        .end = batch->end[row],
        .latency = batch->latency[row],
        .weight = (double)batch_weight(batch, row),
        .time = (double)batch_sum(batch, row),
        .bucket = batch->buckets ? batch->buckets[row] : NULL,
        .id = (uint64_t)batch->sequence * CHUNK_ROWS + row,
        .thinning = (float)(0x1p32 / ((double)keep + 1)),
        .labels = batch->labels[row],
        .slot = (uint16_t)slot,
        .series = (uint8_t)series,
    };
    if (draw(~sample.id) > UINT32_MAX >> gathered->halvings)
        return;
    *ARRAY_PUSH(&gathered->rows) = sample;
    if (gathered->rows.count > MAX_SAMPLE_ROWS)
        halve_to(gathered, gathered->halvings + 1);
}

static void start_gathering(struct gathered *gathered, const struct plan *plan)
{
    gathered->slots = xcalloc(MAX_SERIES + 1, sizeof *gathered->slots);
    gathered->threads = xcalloc(plan->tids.count + 1, sizeof *gathered->threads);
    gathered->pulses = xcalloc(SLOTS, sizeof *gathered->pulses);
    for (size_t slot = 0; slot < SLOTS; slot++)
        gathered->pulses[slot] = (struct pulse){INT64_MAX, INT64_MIN, INT64_MAX};
}

static void mark_long_call(const struct survey *survey, struct presence *thread, int64_t start,
                           size_t slot)
{
    for (size_t cell = survey_slot(survey, start) / SLOTS_PER_CELL; cell < slot / SLOTS_PER_CELL;
         cell++)
        thread->cells[cell] = MAX(thread->cells[cell], CELL_IN_CALL);
}

/* Rows of a batch that complete in one slot. Rows come nearly in order of time, so runs are long.
 */
struct run {
    size_t first, end, slot;
};

static struct run next_run(const struct survey *survey, struct pulse *pulses,
                           const struct batch *batch, size_t first)
{
    const int64_t *ends = batch->end;
    struct run run = {first, first + 1, survey_slot(survey, ends[first])};
    if (batch->buckets)
        return run;
    /* The margins keep rounding from giving one moment two slots. */
    int64_t margin = 2 + (int64_t)(survey->slot_width / 1e9);
    int64_t low = survey_slot_start(survey, run.slot) + margin;
    int64_t high = survey_slot_start(survey, run.slot + 1) - margin;
    int64_t earliest = ends[first], latest = ends[first];
    for (; run.end < batch->count && ends[run.end] >= low && ends[run.end] < high; run.end++) {
        earliest = MIN(earliest, ends[run.end]);
        latest = MAX(latest, ends[run.end]);
    }
    pulses[run.slot].first = MIN(pulses[run.slot].first, earliest);
    pulses[run.slot].last = MAX(pulses[run.slot].last, latest);
    return run;
}

/* Inlined twice, so that the loop for rows of weight 1 has nothing to spare. */
static ALWAYS_INLINE void gather_run(const struct pass *pass, struct gathered *gathered,
                                     const struct batch *batch, struct run run,
                                     const int64_t *weights)
{
    const struct plan *plan = pass->plan;
    const struct route *routes = plan->routes;
    const set_id *labels = batch->labels;
    const int64_t *ends = batch->end, *latencies = batch->latency, finest = plan->finest;
    const int64_t cell_width = (int64_t)pass->survey->slot_width * SLOTS_PER_CELL;
    const uint32_t turn = draw(batch->sequence);
    struct presence *threads = gathered->threads;
    struct slot sums[MAX_SERIES + 1] = {0};
    int64_t idle_since = gathered->pulses[run.slot].idle_since;

    for (size_t row = run.first; row < run.end; row++) {
        struct route route = routes[labels[row]];
        int64_t latency = latencies[row];
        threads[route.thread].cells[run.slot / SLOTS_PER_CELL] = CELL_COMPLETION;
        if (UNLIKELY(latency > cell_width))
            mark_long_call(pass->survey, &threads[route.thread], ends[row] - latency, run.slot);
        if (route.series == NOT_SURVEYED) {
            idle_since = MIN(idle_since, ends[row] - latency);
            continue;
        }
        uint64_t weight = weights ? (uint64_t)weights[row] : 1;
        unsigned level = latency_level(latency, finest);
        sums[route.series].count += weight;
        sums[route.series].levels += weight * level;
        if (UNLIKELY(pass->draws[row] + turn <= plan->keep[route.series][level]))
            keep_row(plan, gathered, batch, row, run.slot);
    }
    gathered->pulses[run.slot].idle_since = idle_since;
    for (size_t series = 0; series <= MAX_SERIES; series++) {
        if (sums[series].count > 0) {
            gathered->slots[series][run.slot].count += sums[series].count;
            gathered->slots[series][run.slot].levels += sums[series].levels;
        }
    }
}

/* Returns whether the bucket holds any operations. */
static bool note_bucket(struct pulse *pulse, const struct bucket *bucket)
{
    if (bucket->count == 0) {
        pulse->recorded_empty = true;
        return false;
    }
    pulse->first = MIN(pulse->first, bucket->from);
    pulse->last = MAX(pulse->last, bucket->to);
    return true;
}

static void gather(void *context, unsigned worker, const struct batch *batch)
{
    struct pass *pass = context;
    struct gathered *gathered = &pass->workers[worker];
    if (!gathered->slots)
        start_gathering(gathered, pass->plan);
    for (struct run run = {0}; run.end < batch->count;) {
        run = next_run(pass->survey, gathered->pulses, batch, run.end);
        if (!batch->weight)
            gather_run(pass, gathered, batch, run, NULL);
        else if (!batch->buckets ||
                 note_bucket(&gathered->pulses[run.slot], batch->buckets[run.first]))
            gather_run(pass, gathered, batch, run, batch->weight);
    }
}

static void add_slots(struct slot *into, const struct slot *from)
{
    for (size_t slot = 0; slot < SLOTS; slot++) {
        into[slot].count += from[slot].count;
        into[slot].levels += from[slot].levels;
    }
}

/* Empties `from`. The outcome is the same however the batches were dealt. */
static void merge(struct gathered *into, struct gathered *from, const struct survey *survey)
{
    for (size_t series = 0; series <= MAX_SERIES; series++)
        if (series < survey->series_count || series == MAX_SERIES)
            add_slots(into->slots[series], from->slots[series]);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        struct pulse *pulse = &into->pulses[slot], other = from->pulses[slot];
        pulse->first = MIN(pulse->first, other.first);
        pulse->last = MAX(pulse->last, other.last);
        pulse->idle_since = MIN(pulse->idle_since, other.idle_since);
        pulse->recorded_empty |= other.recorded_empty;
    }
    for (size_t thread = 0; thread < survey->thread_count; thread++) {
        uint8_t *cells = into->threads[thread].cells;
        for (size_t cell = 0; cell < CELLS; cell++)
            cells[cell] = MAX(cells[cell], from->threads[thread].cells[cell]);
    }

    for (size_t i = 0; i < from->rows.count; i++)
        *ARRAY_PUSH(&into->rows) = from->rows.items[i];
    halve_to(into, MAX(into->halvings, from->halvings));
    while (into->rows.count > MAX_SAMPLE_ROWS)
        halve_to(into, into->halvings + 1);

    free(from->slots);
    free(from->pulses);
    free(from->threads);
    free(from->rows.items);
}

static int by_latency(const void *a, const void *b)
{
    const struct sample *x = a, *y = b;
    return x->latency != y->latency ? ORDER(x->latency, y->latency) : ORDER(x->id, y->id);
}

/* Moves the rows into the survey, series by series. */
static void deal_rows(struct survey *survey, const struct gathered *gathered)
{
    survey->all.row_count = gathered->rows.count;
    survey->all.rows = xcalloc(gathered->rows.count + 1, sizeof *survey->all.rows);
    size_t counts[MAX_SERIES + 1] = {0}, used = 0;
    for (size_t i = 0; i < gathered->rows.count; i++)
        counts[gathered->rows.items[i].series]++;
    for (size_t series = 0; series <= MAX_SERIES; series++) {
        survey->series[series].rows = survey->all.rows + used;
        used += counts[series];
    }
    for (size_t i = 0; i < gathered->rows.count; i++) {
        struct sample row = gathered->rows.items[i];
        struct series *series = &survey->series[row.series];
        row.thinning = ldexpf(row.thinning, (int)gathered->halvings);
        row.weight *= row.thinning;
        row.time *= row.thinning;
        series->rows[series->row_count++] = row;
    }
}

static void finish_series(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct survey *survey = context;
    struct series *series = &survey->series[index];
    sort_array(series->rows, series->row_count, sizeof *series->rows, by_latency);
    series->exact = true;
    for (size_t i = 0; i < series->row_count; i++) {
        struct sample *row = &series->rows[i];
        row->rank = series->count += row->weight;
        sample_classify(survey, row);
        series->time += row->time;
        series->exact &= row->thinning == 1 && !row->bucket;
    }
    series->usual = (double)MAX(series_quantile(series, 0.5), survey->view->store->resolution);
    series->usual = fmax(series->usual, 1);
    if (series->op != NO_VALUE && series->count >= MIN_ROWS_FOR_USUAL)
        for (size_t i = 0; i < series->row_count; i++)
            series->rows[i].slowness = (float)((double)series->rows[i].latency / series->usual);
}

static void adopt(struct survey *survey, const struct plan *plan, struct gathered *gathered)
{
    survey->pulses = gathered->pulses;
    survey->threads = gathered->threads;
    survey->has_calls = plan->has_calls;
    for (size_t thread = 0; thread < survey->thread_count; thread++)
        survey->threads[thread].tid = plan->tids.items[thread];
    for (size_t index = 0; index <= MAX_SERIES; index++) {
        survey->series[index].op = index < plan->series_count ? plan->ops[index] : NO_VALUE;
        survey->series[index].slots = gathered->slots[index];
    }
    deal_rows(survey, gathered);
    free(gathered->rows.items);
    parallel_for(survey->all.row_count > 5000 ? survey->view->workers : 1, MAX_SERIES + 1,
                 finish_series, survey);

    struct series *all = &survey->all;
    all->slots = xcalloc(SLOTS, sizeof *all->slots);
    all->exact = true;
    for (const struct series *series = survey->series; series <= survey->series + MAX_SERIES;
         series++) {
        if (series->row_count > 0)
            add_slots(all->slots, series->slots);
        all->count += series->count;
        all->time += series->time;
        all->exact &= series->exact;
    }
    size_t moments = 0;
    for (size_t slot = 0; slot < SLOTS; slot++)
        moments += survey->pulses[slot].first <= survey->pulses[slot].last;
    survey->timed &= all->count < MAX_TIMED_COUNT &&
                     (moments >= MIN_INTERVALS || survey->view->store->buckets.count == 0);
    /* Threads that block side by side can add up to far more than the trace lasted. */
    survey->reference = survey->timed && survey->sequential
                            ? fmin(all->time, (double)(survey->end - survey->start))
                            : all->time;
    if (plan->has_calls && plan->kind == KIND_WORK)
        survey->reference = fmax(survey->reference, plan->call_time);
}

static void describe_inputs(struct survey *survey)
{
    const struct view *view = survey->view;
    const struct store *store = view->store;
    for (size_t i = 0; i < store->inputs.count; i++) {
        survey->sequential |= store->inputs.items[i]->sequential && view->unit == UNIT_NS;
        survey->averaged |= store->inputs.items[i]->averaged;
    }
    survey->filtered = view->min > 0 || view->max != INT64_MAX ||
                       memchr(view->selected, 0, view->labels->set_count);
    survey->start = MAX(store->start, view->from);
    survey->end = MIN(store->end, view->to);
    if (survey->filtered || store->clock == CLOCK_NONE) {
        struct extent extent = view_extent(view);
        survey->start = MAX(extent.start, view->from);
        survey->end = extent.end;
    }
    survey->end = MAX(survey->end, survey->start);
    survey->timed = store->clock != CLOCK_NONE && survey->end > survey->start;
    survey->slot_width = ((double)(survey->end - survey->start) + 1) / SLOTS;
}

struct survey *survey_take(const struct view *view)
{
    struct survey *survey = xcalloc(1, sizeof *survey);
    struct plan *plan = plan_new(view);
    survey->view = view;
    survey->kind = plan->kind;
    survey->series_count = plan->series_count;
    describe_inputs(survey);
    survey->thread_count = survey->sequential && survey->timed ? plan->tids.count : 0;

    struct pass pass = {survey, plan};
    for (size_t row = 0; row < CHUNK_ROWS; row++)
        pass.draws[row] = draw(row << 32);
    start_gathering(&pass.workers[0], plan);
    view_scan(view, &(struct scan){.columns = COLUMN_BIT(COLUMN_END),
                                   .parallel = true,
                                   .visit = gather,
                                   .context = &pass});
    for (size_t worker = 1; worker < MAX_WORKERS; worker++)
        if (pass.workers[worker].slots)
            merge(&pass.workers[0], &pass.workers[worker], survey);
    adopt(survey, plan, &pass.workers[0]);
    plan_free(plan);
    return survey;
}

void survey_free(struct survey *survey)
{
    free(survey->series[0].slots);
    free(survey->all.slots);
    free(survey->all.rows);
    free(survey->pulses);
    free(survey->threads);
    free(survey);
}
