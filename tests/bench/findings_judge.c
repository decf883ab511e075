#include <math.h>

#include "findings_trial.h"

const char *fault_name(enum fault fault)
{
    static const char *const names[FAULT_COUNT] = {"none",  "tail",     "modes",  "shift",
                                                   "stall", "periodic", "errors", "hang"};
    return names[fault];
}

/* The finding's value in a dimension; "" if it names none. */
static const char *named(const struct trial *trial, const struct finding *finding, dimension dim)
{
    const struct labels *labels = &trial->store->labels;
    for (size_t i = 0; i < finding->where_count; i++)
        if (labels->value_dimensions[finding->where[i]] == dim)
            return labels_text(labels, finding->where[i]);
    return "";
}

static bool names(const char *found, const char *planted)
{
    return !planted || !*planted || strcmp(found, planted) == 0;
}

static bool has_right_place(const struct trial *trial, const struct finding *finding)
{
    const struct truth *truth = &trial->truth;
    /* Naming a file where the fault hit all of them misleads, unless a lone call is meant. */
    bool of_one_call = truth->fault >= FAULT_STALL && truth->fault != FAULT_PERIODIC;
    const char *file = named(trial, finding, DIM_FILE);
    return names(named(trial, finding, DIM_OP), truth->op) && names(file, truth->file) &&
           names(named(trial, finding, DIM_TID), truth->tid) &&
           (*truth->file || !*file || of_one_call);
}

static bool has_right_time(const struct trial *trial, const struct finding *finding)
{
    const struct truth *truth = &trial->truth;
    int64_t from = finding->from_ns + trial->store->start,
            to = finding->to_ns + trial->store->start;
    if (truth->fault == FAULT_PERIODIC)
        return llabs(finding->period_ns - truth->period) <= truth->period / 20;
    if (truth->from == 0)
        return true;
    if (finding->from_ns == ABSENT)
        return false;
    if (truth->fault != FAULT_STALL)
        return llabs(from - truth->from) <= truth->duration / 33;
    /* The two spans share at least half of the shorter, and neither end is far out. */
    int64_t shared = MIN(to, truth->to) - MAX(from, truth->from);
    return 2 * shared >= MIN(to - from, truth->to - truth->from) &&
           from >= truth->from - truth->duration / 33 && to <= truth->to + truth->duration / 33;
}

bool trial_is_found(const struct trial *trial, const struct findings *findings)
{
    for (size_t i = 0; i < MIN(findings->count, 3); i++) {
        const struct finding *finding = &findings->items[i];
        if (strcmp(finding->type, fault_name(trial->truth.fault)) == 0 &&
            has_right_place(trial, finding) && has_right_time(trial, finding))
            return true;
    }
    return false;
}

bool claims_a_pattern(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        for (enum fault fault = FAULT_MODES; fault <= FAULT_PERIODIC; fault++)
            if (strcmp(findings->items[i].type, fault_name(fault)) == 0)
                return true;
    return false;
}
