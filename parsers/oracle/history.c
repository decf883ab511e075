#include "parsers/oracle/history.h"

struct history *history_of(struct reader *reader)
{
    if (!*reader->shared)
        *reader->shared = xcalloc(1, sizeof(struct history));
    return *reader->shared;
}

void history_free(void *shared)
{
    struct history *history = shared;
    for (size_t i = 0; i < history->streams.count; i++)
        map_free(&history->streams.items[i].counters);
    free(history->streams.items);
    free(history->intervals.items);
    map_free(&history->stream_index);
    map_free(&history->events);
    free(history);
}

static bool scopes_meet(const struct interval *a, const struct interval *b)
{
    for (size_t part = 0; part < SCOPE_PARTS; part++)
        if (a->scope[part] && b->scope[part] && a->scope[part] != b->scope[part])
            return false;
    return true;
}

static bool periods_meet(const struct interval *a, const struct interval *b)
{
    /* Statspack numbers its own snapshots. */
    bool numbered = a->end_snap && b->end_snap &&
                    (a->source == FROM_STATSPACK) == (b->source == FROM_STATSPACK);
    /* When the clocks go back, an hour comes twice with other snapshots in it. */
    if (numbered && (a->end_snap <= b->begin_snap || b->end_snap <= a->begin_snap))
        return false;
    if (!a->end || !b->end)
        return numbered;
    /* A global report gives its times to the minute. */
    int64_t slack = a->source == FROM_EXPORT && b->source == FROM_EXPORT ? 0 : NS_PER_MINUTE;
    return (a->begin == b->begin && a->end == b->end) ||
           MIN(a->end, b->end) - MAX(a->begin, b->begin) > slack;
}

const struct interval *history_next_overlap(const struct history *history,
                                            const struct interval *interval, size_t *cursor)
{
    while (*cursor < history->intervals.count) {
        const struct interval *other = &history->intervals.items[(*cursor)++];
        /* An export's own intervals follow one another, and are the last in the list. */
        if (other->source == FROM_EXPORT && other->input == interval->input)
            return NULL;
        if (periods_meet(interval, other) && scopes_meet(interval, other))
            return other;
    }
    return NULL;
}

void history_add(struct history *history, const struct interval *interval)
{
    *ARRAY_PUSH(&history->intervals) = *interval;
}

void history_add_event(struct history *history, value_id event)
{
    map_insert(&history->events, (uint64_t)(history->intervals.count - 1) << 32 | event);
}

bool history_has_event(const struct history *history, const struct interval *interval,
                       value_id event)
{
    uint64_t position = (uint64_t)(interval - history->intervals.items);
    return interval->source != FROM_EXPORT || map_find(&history->events, position << 32 | event);
}

struct stream *history_stream(struct history *history, uint64_t key)
{
    uint64_t *position = map_insert(&history->stream_index, key);
    if (*position == 0) {
        *ARRAY_PUSH(&history->streams) = (struct stream){0};
        *position = history->streams.count;
    }
    return &history->streams.items[*position - 1];
}
