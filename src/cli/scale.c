/* PyLatencyMap's bucket and colour-scale options. Their unit is the one that the trace counts in:
 * milliseconds for Oracle's histograms, microseconds for biolatency and strace. */
#include "base/number.h"
#include "cli/command.h"

/* PyLatencyMap's ways of saying "follow the data". */
enum { AUTOMATIC = -1, AUTOMATIC_TOP = 64 };

/* Oracle names a bucket by its upper edge, and the tracers by the lower. */
static bool names_upper_edges(const struct store *store)
{
    dimension source = labels_find_dimension(&store->labels, SPAN("datasource"));
    if (source == DIM_NONE || store->labels.values_in[source] == 0)
        return false;
    return store->events.count == 0;
}

/* The lower edge of the bucket 2^exponent. */
static int64_t bucket_edge(const struct store *store, int64_t exponent)
{
    int64_t edge = scale_rounded(MAX(store->resolution, 1), INT64_C(1) << MIN(exponent, 60),
                                 names_upper_edges(store) ? 2 : 1);
    return CLAMP(edge, 1, LATENCY_MAX);
}

static bool read_maximum(const struct settings *settings, const char *name, double *value,
                         struct problem *problem)
{
    *value = AUTOMATIC;
    if (!settings_real(settings, name, AUTOMATIC, 1e18, value, problem))
        return false;
    if (*value <= 0 && *value != AUTOMATIC)
        return problem_set(problem, "--%s must be above 0, or -1 to follow the data", name);
    *value = MAX(*value, 0);
    return true;
}

bool heat_scale_from(const struct invocation *invocation, const struct store *store,
                     struct heat_scale *scale)
{
    const struct settings *settings = &invocation->settings;
    struct problem problem = {0};
    int64_t bottom = AUTOMATIC, top = AUTOMATIC_TOP;
    *scale = (struct heat_scale){0};
    if (settings_integer(settings, "min-bucket", AUTOMATIC, AUTOMATIC_TOP - 1, &bottom, &problem) &&
        settings_integer(settings, "max-bucket", 0, AUTOMATIC_TOP, &top, &problem) &&
        read_maximum(settings, "frequency-maxval", &scale->frequency_max, &problem) &&
        read_maximum(settings, "intensity-maxval", &scale->intensity_max, &problem) && bottom > top)
        problem_set(&problem, "--min-bucket is above --max-bucket; both are exponents of 2");
    if (problem_occurred(&problem)) {
        fail_with(&problem);
        return false;
    }
    if (bottom != AUTOMATIC)
        scale->min_latency = bucket_edge(store, bottom);
    if (top != AUTOMATIC_TOP)
        scale->max_latency = bucket_edge(store, top + 1);
    scale->intensity_max *= (double)MAX(store->resolution, 1);
    return true;
}
