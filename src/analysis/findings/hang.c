/* `hang`: calls that never returned, and long gaps between one thread's calls. */
#include <math.h>

#include "analysis/findings/detectors.h"
#include "analysis/threads.h"

#define LONG_WAIT NS_PER_S
/* In a short trace less will do, if it is a large part of the trace. */
#define SHORTEST_WAIT (200 * NS_PER_MS)
#define MIN_GAP_CELLS (CELLS / 50)
#define MAX_GAPS 2
#define MAX_SIMILAR_GAPS 3

/* Unfinished calls of one op on one target. */
struct waiters {
    const struct unfinished *longest;
    size_t count;
};

static bool is_long(const struct survey *survey, int64_t time, double share)
{
    const struct store *store = survey->view->store;
    return time >= LONG_WAIT ||
           (time >= SHORTEST_WAIT && (double)time >= share * (double)(store->end - store->start));
}

static bool work_completed_after(const struct survey *survey, int64_t time)
{
    if (!survey->timed || time > survey->end)
        return false;
    for (size_t slot = survey_slot(survey, time); slot < SLOTS; slot++)
        if (survey->all.slots[slot].count > 0)
            return true;
    return false;
}

/* The slowest call of that op that did return. */
static int64_t slowest_returned(const struct survey *survey, value_id op)
{
    for (const struct series *series = survey->series;
         series < survey->series + survey->series_count; series++)
        if (series->op == op && series->row_count > 0)
            return series->rows[series->row_count - 1].latency;
    return 0;
}

/* An idle wait is news only if it is for a lock and no work went on meanwhile, or if the trace
 * holds nothing else. Another is not if such calls return after as long. */
static bool is_hung(const struct survey *survey, const struct unfinished *call)
{
    const struct view *view = survey->view;
    value_id op = labels_get(view->labels, call->labels, DIM_OP);
    if (!view_selects_unfinished(view, call) || !is_long(survey, call->waited, 0.25))
        return false;
    if (labels_kind(view->labels, call->labels) != KIND_IDLE)
        return call->waited >= slowest_returned(survey, op);
    if (view->store->events.count == 0)
        return true;
    return span_starts(span_of(labels_text(view->labels, op)), "futex") && !survey->filtered &&
           call->start != UNKNOWN_TIME &&
           !work_completed_after(survey, call->start + call->waited / 4);
}

static void report_waiters(const struct survey *survey, const struct waiters *waiters,
                           const char *until, struct candidates *candidates)
{
    const struct labels *labels = survey->view->labels;
    const struct unfinished *call = waiters->longest;
    value_id op = labels_get(labels, call->labels, DIM_OP),
             target = target_of(labels, call->labels);
    value_id tid = labels_get(labels, call->labels, DIM_TID);

    struct draft draft = draft_begin(survey, "hang");
    draft_say(&draft, "%s", labels_text(labels, op));
    draft_say_place(&draft,
                    target != NO_VALUE ? target : labels_get(labels, call->labels, DIM_ADDRESS));
    draft_say_place(&draft, tid);
    draft_say(&draft, " had not returned after %s, when %s", say_duration(call->waited).text,
              until);
    if (waiters->count > 1)
        draft_say(&draft, "; nor had %zu more like it", waiters->count - 1);
    draft_say(&draft, ".");
    draft_where(&draft, op);
    draft_where(&draft, target);
    draft_where(&draft, waiters->count == 1 ? tid : NO_VALUE);
    if (call->start != UNKNOWN_TIME && survey->view->store->clock != CLOCK_NONE) {
        draft.finding.from_ns = MAX(call->start - survey->view->store->start, 0);
        draft.finding.to_ns = draft.finding.from_ns + call->waited;
    }
    draft_submit(&draft, (double)call->waited, candidates);
}

void find_hangs(const struct survey *survey, struct candidates *candidates)
{
    const struct store *store = survey->view->store;
    struct waiters *groups = xcalloc(store->unfinished.count + 1, sizeof *groups);
    size_t count = 0;
    struct map index = {0};
    for (size_t i = 0; i < store->unfinished.count; i++) {
        const struct unfinished *call = &store->unfinished.items[i];
        if (!is_hung(survey, call))
            continue;
        uint64_t op = labels_get(&store->labels, call->labels, DIM_OP);
        uint64_t *place = map_insert(&index, op << 32 | target_of(&store->labels, call->labels));
        if (*place == 0)
            *place = ++count;
        struct waiters *waiters = &groups[*place - 1];
        if (waiters->count++ == 0 || call->waited > waiters->longest->waited)
            waiters->longest = call;
    }
    for (size_t i = 0; i < count; i++)
        report_waiters(survey, &groups[i], "the trace ended", candidates);
    map_free(&index);
    free(groups);
}

/* A tracer shows a call that a fatal signal cut short as having returned, to be restarted. */
void find_interrupted(struct survey *survey, struct candidates *candidates)
{
    const struct labels *labels = survey->view->labels;
    int64_t trace_end = survey->view->store->end;
    for (struct sample *row = survey->all.rows; row < survey->all.rows + survey->all.row_count;
         row++) {
        if (row->bucket || !is_long(survey, row->latency, 0.25) ||
            trace_end - row->end > row->latency / 20 ||
            !span_starts(span_of(labels_text_of(labels, row->labels, DIM_ERRNO)), "ERESTART"))
            continue;
        struct unfinished call = {
            .labels = row->labels, .start = row->end - row->latency, .waited = row->latency};
        report_waiters(survey, &(struct waiters){&call, 1},
                       "a signal cut it short at the trace's end", candidates);
        row->explained = true;
    }
}

/* Cells `first` to `end` - 1, in which a thread was in no call. */
struct hole {
    const struct presence *thread;
    size_t first, end;
};

/* The next hole from *cell on that has calls on both sides; empty if there is none. */
static struct hole next_hole(const struct presence *thread, size_t *cell)
{
    while (*cell < CELLS && !thread->cells[*cell])
        ++*cell;
    while (*cell < CELLS && thread->cells[*cell])
        ++*cell;
    struct hole hole = {thread, *cell, *cell};
    while (*cell < CELLS && !thread->cells[*cell])
        ++*cell;
    hole.end = *cell < CELLS ? *cell : hole.first;
    return hole;
}

/* A thread's longest hole, unless such holes are its habit. */
static struct hole unusual_hole(const struct presence *thread)
{
    struct hole longest = {thread};
    size_t similar = 0;
    for (size_t cell = 0; cell < CELLS;) {
        struct hole hole = next_hole(thread, &cell);
        if (hole.end - hole.first > longest.end - longest.first)
            longest = hole;
    }
    for (size_t cell = 0; cell < CELLS && longest.end > 0;) {
        struct hole hole = next_hole(thread, &cell);
        similar += 4 * (hole.end - hole.first) >= longest.end - longest.first;
    }
    return similar <= MAX_SIMILAR_GAPS ? longest : (struct hole){thread};
}

static void report_gap(const struct survey *survey, value_id tid, const struct gap *gap,
                       struct candidates *candidates)
{
    const struct labels *labels = survey->view->labels;
    struct draft draft = draft_begin(survey, "hang");
    if (tid != NO_VALUE)
        draft_say(&draft, "Thread %s", labels_text(labels, tid));
    else
        draft_say(&draft, "The program");
    const char *comm = labels_text_of(labels, gap->after, DIM_COMM);
    if (*comm)
        draft_say(&draft, " (%s)", comm);
    draft_say(&draft, " made no traced call for %s from %s, between %s and %s.",
              say_duration(gap->to - gap->from).text, say_moment(survey, gap->from).text,
              labels_text_of(labels, gap->before, DIM_OP),
              labels_text_of(labels, gap->after, DIM_OP));
    draft_where(&draft, tid);
    draft.finding.from_ns = gap->from - survey->view->store->start;
    draft.finding.to_ns = gap->to - survey->view->store->start;
    draft_submit(&draft, (double)(gap->to - gap->from), candidates);
}

/* A hole may be calls that a filter hides, or two threads that had one id. */
static void confirm_hole(const struct survey *survey, const struct hole *hole,
                         struct candidates *candidates)
{
    size_t end = hole->end;
    while (end < CELLS && hole->thread->cells[end] != CELL_COMPLETION)
        end++;
    struct view *view = view_copy(survey->view);
    view_keep_value(view, DIM_TID, hole->thread->tid);
    view->from = MAX(view->from, survey_slot_start(survey, (hole->first - 1) * SLOTS_PER_CELL) - 1);
    view->to = MIN(view->to, survey_slot_start(survey, (end + 1) * SLOTS_PER_CELL) + 1);
    struct thread_times times = thread_times_measure(view, 1);
    const struct gap *gap = times.gaps.count > 0 ? times.gaps.items : NULL;
    double expected = (double)(hole->end - hole->first) * SLOTS_PER_CELL * survey->slot_width;
    if (gap && (double)(gap->to - gap->from) >= 0.7 * expected &&
        is_long(survey, gap->to - gap->from, 0.1) &&
        !span_is_reported(survey, candidates, "stall", gap->from, gap->to))
        report_gap(survey, hole->thread->tid, gap, candidates);
    thread_times_free(&times);
    view_free(view);
}

static int by_length(const void *a, const void *b)
{
    const struct hole *x = a, *y = b;
    size_t x_length = x->end - x->first, y_length = y->end - y->first;
    return x_length != y_length ? ORDER(y_length, x_length) : ORDER(x->thread, y->thread);
}

void find_thread_gaps(const struct survey *survey, struct candidates *candidates)
{
    ARRAY(struct hole) holes = {0};
    for (size_t i = 0; i < survey->thread_count; i++) {
        struct hole hole = unusual_hole(&survey->threads[i]);
        double longest = (double)(hole.end - hole.first + 2) * SLOTS_PER_CELL * survey->slot_width;
        if (hole.end - hole.first >= MIN_GAP_CELLS && longest >= SHORTEST_WAIT)
            *ARRAY_PUSH(&holes) = hole;
    }
    ARRAY_SORT(&holes, by_length);
    for (size_t i = 0; i < MIN(holes.count, MAX_GAPS); i++)
        confirm_hole(survey, &holes.items[i], candidates);
    free(holes.items);
}
