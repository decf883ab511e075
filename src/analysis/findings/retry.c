/* `errors`: one thread making the same call again and again, and failing in the same way. */
#include "analysis/findings/detectors.h"

#define MIN_ATTEMPTS 10
#define MIN_SHARE_OF_SPAN 0.05
#define MIN_LOOP_TIME (20 * NS_PER_MS)
#define MIN_POLLING_INTERVAL (5 * NS_PER_MS)
#define TRACKED_CALLS 1024
#define KNOWN_SETS 4096
#define GLANCED_CHUNKS 24

/* What makes two rows the same call. */
struct call {
    value_id op, target, tid;
};

struct run {
    struct call call;
    value_id error;
    int64_t attempts, from, to;
    bool ended; /* by the same call, not failing */
};

struct known_set {
    set_id set; /* plus one, so that zero is none */
    struct call call;
    value_id error;
    uint32_t place;
};

/* Both tables are direct-mapped: a collision ends a run early, and never invents one. */
struct tracker {
    const struct labels *labels;
    struct run runs[TRACKED_CALLS];
    struct known_set sets[KNOWN_SETS];
    struct run longest;
    int64_t resume_within; /* a longer pause between attempts ends a run */
};

static const struct known_set *look_up(struct tracker *tracker, set_id set)
{
    struct known_set *known = &tracker->sets[set % KNOWN_SETS];
    if (known->set != set + 1) {
        const struct labels *labels = tracker->labels;
        struct call call = {labels_get(labels, set, DIM_OP), target_of(labels, set),
                            labels_get(labels, set, DIM_TID)};
        value_id error = labels_get(labels, set, DIM_ERRNO);
        bool failed = labels_kind(labels, set) == KIND_WORK && is_failure(labels, error);
        uint64_t hash =
            hash_integer(hash_integer((uint64_t)call.op << 32 | call.tid) + call.target);
        *known = (struct known_set){set + 1, call, failed ? error : NO_VALUE,
                                    (uint32_t)(hash % TRACKED_CALLS)};
    }
    return known;
}

static void end_run(struct tracker *tracker, struct run *run)
{
    tracker->longest.ended |= memcmp(&run->call, &tracker->longest.call, sizeof run->call) == 0 &&
                              run->to == tracker->longest.to;
    run->error = NO_VALUE;
}

static void track(void *context, unsigned worker, const struct batch *batch)
{
    (void)worker;
    struct tracker *tracker = context;
    for (size_t row = 0; row < batch->count; row++) {
        const struct known_set *known = look_up(tracker, batch->labels[row]);
        struct run *run = &tracker->runs[known->place];
        bool same = memcmp(&run->call, &known->call, sizeof run->call) == 0;
        if (known->error == NO_VALUE) {
            if (same && run->error != NO_VALUE)
                end_run(tracker, run);
            continue;
        }
        int64_t start = batch->end[row] - batch->latency[row];
        if (!same || run->error != known->error || start - run->to > tracker->resume_within)
            *run = (struct run){known->call, known->error, .from = start};
        run->attempts++;
        run->to = batch->end[row];
        if (run->attempts >= MIN_ATTEMPTS &&
            run->to - run->from > tracker->longest.to - tracker->longest.from)
            tracker->longest = *run;
    }
}

static struct run longest_run(const struct survey *survey, const struct view *view, size_t stride)
{
    struct tracker *tracker = xcalloc(1, sizeof *tracker);
    tracker->labels = view->labels;
    tracker->resume_within = (survey->end - survey->start) / 4;
    view_scan(view, &(struct scan){.rows = SCAN_EVENTS,
                                   .columns = COLUMN_BIT(COLUMN_END),
                                   .stride = stride,
                                   .visit = track,
                                   .context = tracker});
    struct run longest = tracker->longest;
    free(tracker);
    return longest;
}

/* All of a thread's calls in the view's time range: a filter may hide those that succeeded. */
static struct view *whole_thread(const struct survey *survey, value_id tid)
{
    struct view *view = view_new(survey->view->store, survey->view->workers);
    view->from = survey->view->from;
    view->to = survey->view->to;
    view_keep_value(view, DIM_TID, tid);
    return view;
}

/* What a thread did during a run. */
struct activity {
    const struct labels *labels;
    int64_t calls, idle_time;
};

static void add_activity(void *context, unsigned worker, const struct batch *batch)
{
    (void)worker;
    struct activity *activity = context;
    activity->calls += (int64_t)batch->count;
    for (size_t row = 0; row < batch->count; row++)
        if (labels_kind(activity->labels, batch->labels[row]) == KIND_IDLE)
            activity->idle_time += batch->latency[row];
}

/* Looking now and then for input or a file, and sleeping in between. A file that turned up
 * in the end was being waited for. */
static bool is_polling(const struct labels *labels, const struct run *run, int64_t idle_time)
{
    struct span op = span_of(labels_text(labels, run->call.op));
    struct span error = span_of(labels_text(labels, run->error));
    bool no_input =
        span_is(error, "EAGAIN") && (span_starts(op, "read") || span_starts(op, "recv"));
    bool no_file = span_is(error, "ENOENT") && !span_is(op, "connect") && !run->ended;
    return (no_input || no_file) && idle_time >= (run->to - run->from) / 2 &&
           (run->to - run->from) / run->attempts >= MIN_POLLING_INTERVAL;
}

/* A thread that gets much else done between attempts is not held up by them. */
static bool holds_up_thread(const struct survey *survey, const struct run *run, size_t stride)
{
    struct view *view = whole_thread(survey, run->call.tid);
    view->from = MAX(view->from, run->from);
    view->to = MIN(view->to, run->to);
    struct activity activity = {view->labels};
    view_scan(view, &(struct scan){.rows = SCAN_EVENTS,
                                   .stride = stride,
                                   .visit = add_activity,
                                   .context = &activity});
    view_free(view);
    return activity.calls <= 8 * run->attempts &&
           !is_polling(activity.labels, run, activity.idle_time);
}

static bool is_loop(const struct survey *survey, const struct run *run, size_t stride)
{
    int64_t length = run->to - run->from;
    /* Where successes and sleeps are not recorded, only a tight loop shows as one. */
    if (survey->coverage == COVERAGE_FAILURES && length >= run->attempts * MIN_POLLING_INTERVAL)
        return false;
    return length >= MIN_LOOP_TIME &&
           (double)length >= MIN_SHARE_OF_SPAN * (double)(survey->end - survey->start) &&
           holds_up_thread(survey, run, stride);
}

static struct run follow_run(const struct survey *survey, const struct run *glimpse)
{
    struct view *view = whole_thread(survey, glimpse->call.tid);
    view_keep_value(view, DIM_OP, glimpse->call.op);
    if (glimpse->call.target != NO_VALUE)
        view_keep_value(view, view->labels->value_dimensions[glimpse->call.target],
                        glimpse->call.target);
    struct run run = longest_run(survey, view, 1);
    view_free(view);
    return run;
}

static void report_loop(const struct survey *survey, const struct run *run,
                        struct candidates *candidates)
{
    const struct labels *labels = survey->view->labels;
    struct draft draft = draft_begin(survey, "errors");
    draft_say(&draft, "%s", labels_text(labels, run->call.op));
    draft_say_place(&draft, run->call.target);
    draft_say(&draft, " failed with %s %s times%s", labels_text(labels, run->error),
              format_count(run->attempts).text,
              survey->coverage == COVERAGE_FAILURES ? "" : " in a row");
    draft_say_place(&draft, run->call.tid);
    draft_say(&draft, ", over %s from %s.", say_duration(run->to - run->from).text,
              say_moment(survey, run->from).text);
    draft_where(&draft, run->call.op);
    draft_where(&draft, run->error);
    draft_where(&draft, run->call.target);
    draft_where(&draft, run->call.tid);
    draft_during(&draft, run->from, run->to);
    draft_submit(&draft, (double)(run->to - run->from), candidates);
}

void find_retry_loops(const struct survey *survey, struct candidates *candidates)
{
    const struct view *view = survey->view;
    if (view->labels->values_in[DIM_ERRNO] == 0 || view->unit != UNIT_NS ||
        view->store->threshold > 0)
        return;
    size_t stride = MAX(view->store->events.chunks.count / GLANCED_CHUNKS, 1);
    struct run run = longest_run(survey, view, stride);
    if (!is_loop(survey, &run, stride))
        return;
    if (stride > 1 || survey->filtered)
        run = follow_run(survey, &run);
    if (is_loop(survey, &run, 1))
        report_loop(survey, &run, candidates);
}
