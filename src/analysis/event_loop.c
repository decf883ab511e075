#include "analysis/event_loop.h"

#include "analysis/classes.h"
#include "analysis/scan.h"

/* A loop may look a few times before it blocks; this many empty looks in a row is spinning. */
#define SPIN_LENGTH 50

const int64_t loop_edges[LOOP_BINS + 1] = {
    0, NS_PER_MS, 10 * NS_PER_MS, 100 * NS_PER_MS, 500 * NS_PER_MS, NS_PER_S, OPEN_END};

struct run {
    int64_t length, start;
};

struct watch {
    struct event_loop loop;
    const uint32_t *thread_of;
    struct run *runs; /* by thread */
};

static bool is_loop_wait(const char *op, const void *unused)
{
    (void)unused;
    struct span name = span_of(op);
    return span_starts(name, "epoll_wait") || span_starts(name, "epoll_pwait") ||
           span_is(name, "poll") || span_starts(name, "ppoll") || span_is(name, "select") ||
           span_is(name, "_newselect") || span_starts(name, "pselect6");
}

static void note_run(struct watch *watch, set_id labels, bool fruitless, int64_t start, int64_t end)
{
    struct run *run = &watch->runs[watch->thread_of[labels]];
    run->length = fruitless ? run->length + 1 : 0;
    if (run->length == 1)
        run->start = start;
    if (run->length > watch->loop.spin_length) {
        watch->loop.spin_length = run->length;
        watch->loop.spin_time = end - run->start;
        watch->loop.spin_labels = labels;
    }
}

static void add_waits(void *context, unsigned worker, const struct batch *batch)
{
    (void)worker;
    struct watch *watch = context;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t latency = batch->latency[i];
        bool timed_out = batch_value(batch, COLUMN_READY, i) == 0;
        size_t bin = 0;
        while (latency >= loop_edges[bin + 1])
            bin++;
        watch->loop.waits++;
        watch->loop.timed_out += timed_out;
        watch->loop.counts[bin]++;
        watch->loop.times[bin] += latency;
        watch->loop.timeouts[bin] += timed_out;
        note_run(watch, batch->labels[i], timed_out && bin == 0, batch->end[i] - latency,
                 batch->end[i]);
    }
}

struct event_loop event_loop_measure(const struct view *view)
{
    struct watch watch = {{0}, NULL, NULL};
    struct view *waits = view_copy(view);
    view_keep_if(waits, DIM_OP, is_loop_wait, NULL);
    if (view->unit == UNIT_NS && view_has_operations(waits)) {
        struct classes threads = classify_sets(waits, (dimension[]){DIM_INPUT, DIM_TID}, 2, false);
        watch.thread_of = threads.of_set;
        watch.runs = xcalloc(threads.count, sizeof *watch.runs);
        view_scan(waits,
                  &(struct scan){.rows = SCAN_EVENTS,
                                 .columns = COLUMN_BIT(COLUMN_END) | COLUMN_BIT(COLUMN_READY),
                                 .visit = add_waits,
                                 .context = &watch});
        free(watch.runs);
        classes_free(&threads);
    }
    view_free(waits);
    /* Empty looks with real work between them are no spin: they must come a thousand a second. */
    bool rapid = view->store->clock == CLOCK_NONE ||
                 watch.loop.spin_time / NS_PER_MS <= watch.loop.spin_length;
    /* A latency range hides the waits that would end a run. */
    bool complete = view->min <= 0 && view->max == INT64_MAX;
    watch.loop.spins = watch.loop.spin_length >= SPIN_LENGTH && rapid && complete;
    return watch.loop;
}
