/* The libFuzzer target. FUZZ_FORMAT names the parser; without it, formats are detected.
 *
 * Every input is read. Reporting is a hundred times slower and drawing a thousand, so each gets a
 * share of the time, spent on traces of a new shape. A single input named on the command line gets
 * everything. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

#include "base/map.h"
#include "symbols/files.h"
#include "tests/fuzz/exercise.h"

#define REPORTING_SHARE 0.25
#define DRAWING_SHARE 0.15
/* Of processor time, so that a busy machine raises no false alarm. */
#define READING_SECONDS 2
#define REPORTING_SECONDS 15

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int confined_open(const char *path, struct stat *status) __asm__("__wrap_open_regular_file");
int real_open(const char *path, struct stat *status) __asm__("__real_open_regular_file");
bool confined_read(void) __asm__("__wrap_read_regular_file");

/* A perf recording names binaries and source files. Whatever it names, only the program in
 * FUZZ_DEMO is read. */
int confined_open(const char *path, struct stat *status)
{
    const char *demo = getenv("FUZZ_DEMO");
    return demo && span_ends(span_of(path), "/demo") ? real_open(demo, status) : -1;
}

bool confined_read(void)
{
    return false;
}

static void fail(const char *fault)
{
    fprintf(stderr, "FAULT: %s\n", fault);
    abort();
}

static void give_up(int signal_number)
{
    (void)signal_number;
    abort();
}

static void allow_seconds(time_t seconds)
{
    signal(SIGPROF, give_up);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

/* Coarse, except near the ends of the range, where arithmetic goes wrong. */
static uint64_t magnitude(int64_t value)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    uint64_t bits = size ? 64 - (uint64_t)__builtin_clzll(size) : 0;
    return 2 * (bits < 3 || bits > 56 ? bits : bits | 7) + (value < 0);
}

static uint64_t shape_of(const struct store *store)
{
    int64_t largest[COLUMN_LIMIT] = {0}, highest = 0, other = 0;
    for (size_t i = 0; i < store->events.chunks.count; i++)
        for (column which = COLUMN_LATENCY; which < store->column_count; which++) {
            const struct packed_column *packed = chunk_column(store->events.chunks.items[i], which);
            largest[which] = MAX(largest[which], packed ? packed->high : 0);
            other = MAX(other, which > COLUMN_LATENCY ? largest[which] : 0);
        }
    for (size_t i = 0; i < store->buckets.count; i++)
        highest = MAX(highest, store->buckets.items[i].low);
    uint64_t traits[] = {store->unit,
                         store->clock,
                         store->events.present,
                         store->unfinished.count > 0,
                         magnitude(store_row_count(store)),
                         magnitude(store->start),
                         magnitude(store->end - store->start),
                         magnitude(store->latency_total),
                         magnitude(store->count_total),
                         magnitude(store->resolution),
                         magnitude(store->time_resolution),
                         magnitude(store->threshold),
                         magnitude(MAX(highest, largest[COLUMN_LATENCY])),
                         magnitude(other)};
    return hash_bytes((struct span){(const char *)traits, sizeof traits});
}

/* The time that one kind of work has taken, and how often it has met each shape. */
struct budget {
    clock_t spent;
    struct map shapes;
};

/* A shape gets its turn less and less often, and a well-known one only if time is plentiful. */
static bool affords(struct budget *budget, double share, uint64_t shape, clock_t now)
{
    if ((double)budget->spent > share * (double)now)
        return false;
    uint64_t *times = map_insert(&budget->shapes, shape);
    ++*times;
    return *times == 1 || ((*times & (*times - 1)) == 0 && *times >= 64) ||
           (double)budget->spent < share * (double)now / 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct budget reporting, drawing;
    struct span bytes = {(const char *)data, size};
    struct trial trial = take_trial(&bytes, getenv("FUZZ_FORMAT"));
    struct store *store = store_new();
    struct problem problem = {0};
    allow_seconds(READING_SECONDS);
    bool loaded = exercise_reading(store, bytes, trial, &problem);
    uint64_t shape = loaded ? shape_of(store) : strlen(problem.text);
    store_free(store);

    clock_t now = clock();
    trial.draw = loaded && affords(&drawing, DRAWING_SHARE, shape, now);
    if (trial.draw || affords(&reporting, REPORTING_SHARE, shape, now)) {
        allow_seconds(REPORTING_SECONDS);
        const char *fault = find_fault(bytes, trial);
        if (fault)
            fail(fault);
        (trial.draw ? &drawing : &reporting)->spent += clock() - now;
    }
    allow_seconds(0);
    return 0;
}
