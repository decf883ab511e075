#include "analysis/findings/spikes.h"

#include "analysis/findings/census.h"
#include "analysis/findings/detectors.h"

#define MIN_SHARE_OF_TIME 0.02
#define MIN_COUNT 20
#define NAMED_OPS 3
#define MAX_PERIODS 2
#define FIRST_RUNG 3.0
#define RUNG_RATIO 2.5

static size_t most_hit(const double by_series[MAX_SERIES + 1])
{
    size_t best = 0;
    for (size_t i = 1; i <= MAX_SERIES; i++)
        if (by_series[i] > by_series[best])
            best = i;
    return best;
}

static value_id find_place(const struct survey *survey, const struct series *series,
                           double slowness, const bool slots[SLOTS])
{
    struct census census = {0};
    for (size_t i = 0; i < series->row_count; i++) {
        const struct sample *row = &series->rows[i];
        census_add(&census, row, slots[row->slot] && is_unexplained_slow(series, row, slowness));
    }
    value_id place = census_culprit(&census, survey->view->labels);
    census_free(&census);
    return place;
}

struct victims find_victims(const struct survey *survey, const struct series *series,
                            double slowness, const bool slots[SLOTS])
{
    struct victims victims = {0};
    for (size_t i = 0; i < series->row_count; i++) {
        const struct sample *row = &series->rows[i];
        if (!slots[row->slot] || !is_unexplained_slow(series, row, slowness))
            continue;
        tally_add(&victims.slow, row);
        victims.usual += row->weight * survey->series[row->series].usual;
        victims.by_series[row->series] += row->time;
        if (!victims.slowest || row->latency > victims.slowest->latency)
            victims.slowest = row;
    }
    if (!victims.slowest)
        return victims;
    victims.excess = victims.slow.time - victims.usual;
    victims.usual /= victims.slow.count;

    size_t top = most_hit(victims.by_series);
    if (victims.by_series[top] == victims.slow.time)
        victims.op = survey->series[top].op;
    else if (victims.by_series[top] >= 0.9 * victims.slow.time)
        return find_victims(survey, &survey->series[top], slowness, slots);
    victims.place = victims.slow.count == 1
                        ? target_of(survey->view->labels, victims.slowest->labels)
                        : find_place(survey, series, slowness, slots);
    return victims;
}

void explain_slots(struct survey *survey, const bool slots[SLOTS])
{
    uint16_t marked_before[SLOTS + 1] = {0};
    for (size_t slot = 0; slot < SLOTS; slot++)
        marked_before[slot + 1] = marked_before[slot] + slots[slot];
    for (struct sample *row = survey->all.rows; row < survey->all.rows + survey->all.row_count;
         row++) {
        /* One that waited for a slow call ends after it. */
        size_t first = row->paced ? survey_slot(survey, sample_from(survey, row)) : row->slot;
        row->explained |= row->slowness >= 2 && marked_before[row->slot + 1] > marked_before[first];
    }
}

void draft_say_victims(struct draft *draft, const struct victims *victims, bool with_count)
{
    const struct survey *survey = draft->survey;
    const struct sample *slowest = victims->slowest;
    bool counted = !victims->slow.estimated || (slowest->bucket && slowest->thinning == 1 &&
                                                victims->slow.variance == victims->slow.count);
    bool one = with_count && victims->slow.count == 1;
    if (with_count)
        draft_say(draft, "%s ", one ? "one" : say_count(victims->slow.count, !counted).text);
    draft_say_rows(draft, victims->op, !one);
    if (victims->op == NO_VALUE) {
        double left[MAX_SERIES + 1];
        memcpy(left, victims->by_series, sizeof left);
        for (size_t named = 0, top; named <= NAMED_OPS && left[top = most_hit(left)] > 0; named++) {
            const char *name = labels_text(survey->view->labels, survey->series[top].op);
            draft_say(draft, "%s%s", named == 0 ? " (" : ", ", named < NAMED_OPS ? name : "…");
            left[top] = 0;
        }
        draft_say(draft, ")");
    }
    draft_say_place(draft, victims->place);
}

/* `best` is NULL if no more periods are wanted. */
static void climb_ladder(const struct survey *survey, const struct series *series,
                         struct rung *rung, struct periodic *best, struct stalls *stalls)
{
    if (series->count < MIN_COUNT)
        return;
    rung_set_series(rung, series);
    double slowness = FIRST_RUNG;
    while (rung_measure(rung, survey, slowness)) {
        if (best)
            consider_period(survey, rung, best);
        find_crowds(survey, rung, stalls);
        slowness *= RUNG_RATIO;
    }
    if (series != &survey->all)
        find_giants(survey, series, stalls);
}

static void search_series(const struct survey *survey, struct rung *rung, struct periodic *best,
                          struct stalls *stalls)
{
    stalls->count = 0;
    for (size_t i = 0; i < survey->series_count; i++)
        if (survey_matters(survey, survey->series[i].time, MIN_SHARE_OF_TIME))
            climb_ladder(survey, &survey->series[i], rung, best, stalls);
    if (survey->all.row_count > survey->series[0].row_count)
        climb_ladder(survey, &survey->all, rung, best, stalls);
}

/* A period explains rows, so the stalls that count are those of the search that finds none. */
void find_spikes(struct survey *survey, struct candidates *candidates)
{
    struct rung *rung = rung_new();
    struct stalls stalls = {0};
    for (size_t periods = 0;; periods++) {
        struct periodic best = {0};
        search_series(survey, rung, periods < MAX_PERIODS ? &best : NULL, &stalls);
        if (!best.series)
            break;
        tell_period(survey, &best, candidates);
    }
    tell_stalls(survey, &stalls, candidates);
    free(stalls.items);
    rung_free(rung);
}
