#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/attributes.h"

/* Less than the default, which counts against a limit on address space. */
#define STACK_BYTES ((size_t)2 << 20)

struct job {
    atomic_size_t next;
    size_t count;
    void (*task)(void *context, size_t index, unsigned worker);
    void *context;
};

struct worker {
    pthread_t thread;
    struct job *job;
    unsigned number;
};

unsigned parallel_default_workers(void)
{
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (unsigned)CLAMP(count, 1, MAX_WORKERS);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    struct job *job = worker->job;
    for (size_t index; (index = atomic_fetch_add(&job->next, 1)) < job->count;)
        job->task(job->context, index, worker->number);
    return NULL;
}

/* Starts workers 1 and up with signals blocked, so that the main thread alone receives them.
 * Returns how many there are, worker 0 included. */
static unsigned start_workers(struct worker *workers, unsigned wanted, struct job *job)
{
    pthread_attr_t attributes;
    sigset_t outside, saved;
    unsigned started = 1;
    if (wanted < 2 || pthread_attr_init(&attributes) != 0)
        return started;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigemptyset(&outside);
    sigaddset(&outside, SIGINT);
    sigaddset(&outside, SIGTERM);
    sigaddset(&outside, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &outside, &saved);
    for (; started < wanted; started++) {
        workers[started] = (struct worker){.job = job, .number = started};
        if (pthread_create(&workers[started].thread, &attributes, work, &workers[started]) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void parallel_for(unsigned workers, size_t count,
                  void (*task)(void *context, size_t index, unsigned worker), void *context)
{
    struct job job = {0, count, task, context};
    struct worker team[MAX_WORKERS] = {{.job = &job}};
    unsigned started = start_workers(team, (unsigned)MIN(MIN(workers, MAX_WORKERS), count), &job);
    work(&team[0]);
    for (unsigned i = 1; i < started; i++)
        pthread_join(team[i].thread, NULL);
}
