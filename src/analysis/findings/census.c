#include "analysis/findings/census.h"

#include "analysis/attribution.h"

#define MAX_SINGLES 32
#define CULPRIT_SHARE 0.9

static struct party *find_party(struct census *census, uint32_t key)
{
    uint64_t *place = map_insert(&census->index, key);
    if (*place == 0) {
        *ARRAY_PUSH(&census->parties) = (struct party){.key = key};
        *place = census->parties.count;
    }
    return &census->parties.items[*place - 1];
}

void census_add(struct census *census, const struct sample *row, bool marked)
{
    struct party *party = find_party(census, row->labels);
    tally_add(&party->all, row);
    tally_add(&census->all, row);
    if (marked) {
        tally_add(&party->marked, row);
        tally_add(&census->marked, row);
    }
}

void census_free(struct census *census)
{
    free(census->parties.items);
    map_free(&census->index);
}

static struct census regroup(const struct census *census, const struct labels *labels,
                             dimension dim, bool marked_only)
{
    struct census by = {.all = census->all, .marked = census->marked};
    for (size_t i = 0; i < census->parties.count; i++) {
        const struct party *from = &census->parties.items[i];
        if (marked_only && from->marked.count == 0)
            continue;
        struct party *into = find_party(&by, labels_get(labels, from->key, dim));
        tally_merge(&into->all, &from->all);
        tally_merge(&into->marked, &from->marked);
    }
    return by;
}

struct census census_by(const struct census *census, const struct labels *labels, dimension dim)
{
    return regroup(census, labels, dim, false);
}

static bool holds(const struct census *census, const struct tally *marked, double share)
{
    return marked->count > 0 && (marked->count >= share * census->marked.count ||
                                 marked->time > share * census->marked.time);
}

static size_t find_singles(const struct census *census, const struct labels *labels, double share,
                           value_id singles[MAX_SINGLES])
{
    dimension dimensions[DIM_LIMIT];
    size_t dimension_count = attribution_dimensions(labels, dimensions), count = 0;
    for (size_t d = 0; d < dimension_count; d++) {
        struct census by = regroup(census, labels, dimensions[d], true);
        for (size_t i = 0; i < by.parties.count && count < MAX_SINGLES; i++)
            if (by.parties.items[i].key != NO_VALUE &&
                holds(census, &by.parties.items[i].marked, share))
                singles[count++] = by.parties.items[i].key;
        census_free(&by);
    }
    return count;
}

/* A census whose keys have one bit for each of the singles that the rows carry. */
static struct census by_singles(const struct census *census, const struct labels *labels,
                                const value_id *singles, size_t count)
{
    struct census by = {0};
    for (size_t i = 0; count > 0 && i < census->parties.count; i++) {
        const struct party *from = &census->parties.items[i];
        uint32_t bits = 0;
        value_id value = NO_VALUE;
        for (size_t s = 0; s < count; s++) {
            dimension dim = labels->value_dimensions[singles[s]];
            if (s == 0 || dim != labels->value_dimensions[singles[s - 1]])
                value = labels_get(labels, from->key, dim);
            bits |= (uint32_t)(value == singles[s]) << s;
        }
        struct party *into = find_party(&by, bits);
        tally_merge(&into->all, &from->all);
        tally_merge(&into->marked, &from->marked);
    }
    return by;
}

static struct suspect gather_suspect(const struct census *by, uint32_t bits, value_id first,
                                     value_id second)
{
    struct suspect suspect = {{first, second}};
    for (size_t i = 0; i < by->parties.count; i++) {
        if ((by->parties.items[i].key & bits) == bits) {
            tally_merge(&suspect.all, &by->parties.items[i].all);
            tally_merge(&suspect.marked, &by->parties.items[i].marked);
        }
    }
    return suspect;
}

struct suspects census_suspects(const struct census *census, const struct labels *labels,
                                double share)
{
    /* A pair can hold that share only if each of its values does. */
    value_id singles[MAX_SINGLES];
    size_t count = find_singles(census, labels, share, singles);
    struct census by = by_singles(census, labels, singles, count);
    struct suspects suspects = {0};
    for (size_t a = 0; a < count; a++)
        *ARRAY_PUSH(&suspects) = gather_suspect(&by, 1U << a, singles[a], NO_VALUE);
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a + 1; b < count; b++) {
            struct suspect pair = gather_suspect(&by, 1U << a | 1U << b, singles[a], singles[b]);
            if (holds(census, &pair.marked, share))
                *ARRAY_PUSH(&suspects) = pair;
        }
    }
    census_free(&by);
    return suspects;
}

bool suspect_matches(const struct suspect *suspect, const struct labels *labels, set_id set)
{
    for (size_t i = 0; i < COUNT_OF(suspect->values); i++) {
        value_id value = suspect->values[i];
        if (value != NO_VALUE && labels_get(labels, set, labels->value_dimensions[value]) != value)
            return false;
    }
    return true;
}

value_id census_culprit(const struct census *census, const struct labels *labels)
{
    struct suspects suspects = census_suspects(census, labels, CULPRIT_SHARE);
    value_id culprit = NO_VALUE;
    for (size_t i = 0; i < suspects.count && culprit == NO_VALUE; i++) {
        const struct suspect *suspect = &suspects.items[i];
        if (suspect->values[1] == NO_VALUE &&
            suspect->marked.count >= CULPRIT_SHARE * census->marked.count &&
            suspect->all.count <= 0.6 * census->all.count)
            culprit = suspect->values[0];
    }
    free(suspects.items);
    return culprit;
}
