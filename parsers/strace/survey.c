/* Works out from a sample of lines how a log was recorded. */
#include "parsers/strace/record.h"
#include "parsers/strace/scan.h"

/* ltrace's marks. Its library calls show as names that are no system calls. */
static bool looks_like_ltrace(struct span line)
{
    const char *open = span_find(line, "(");
    struct span head = span_between(line.data, open ? open : line.data);
    return span_ends(head, "@SYS") || span_find(head, "SYS_") || span_find(head, "->") ||
           span_ends(line, "<no return ...>") || span_find(line, "+++ exited (status ");
}

static bool is_summary_heading(struct span line)
{
    struct span rest = line;
    return span_is(span_last_word(&rest), "syscall") &&
           (span_find(rest, "% time") || span_find(rest, "calls") || span_find(rest, "seconds"));
}

static void note_stamp(struct survey *survey, const struct record *record)
{
    if (record->form.stamp_kind == STAMP_SMALL) {
        /* A clock never falls, never starts at exactly zero and is not right-aligned. */
        survey->small_is_delta |=
            record->form.padded || record->stamp < survey->last_small || record->stamp == 0;
        survey->last_small = record->stamp;
    }
    survey->stamps[record->form.stamp_kind]++;
    if (record->form.stamp_kind != STAMP_NONE)
        survey->stamp_decimals[record->form.stamp_decimals]++;
}

static void note_record(struct survey *survey, const struct record *record)
{
    bool is_call = record->type == RECORD_CALL || record->type == RECORD_RESUMED;
    bool has_result = record->ending == ENDING_TIMED || record->ending == ENDING_UNTIMED;
    if (is_call && !record->syscall && has_result && !span_starts(record->name, "syscall_"))
        survey->library_calls++;
    if (is_call && !record->syscall && !(has_result && has_leader(record)) &&
        record->ending != ENDING_TIMED)
        return;
    if (survey->calls + survey->events == 0)
        survey->starts_with_exec = is_call && span_is(record->name, "execve");
    survey->calls += is_call;
    survey->events += !is_call;
    survey->known_calls += record->syscall && (record->ending != ENDING_NONE || has_leader(record));
    survey->timed += record->ending == ENDING_TIMED;
    survey->untimed += record->ending == ENDING_UNTIMED;
    survey->bare_ids += record->form.bare_id;
    survey->any_ids += record->tid != NO_ID;
    if (record->ending == ENDING_TIMED)
        survey->duration_decimals[record->duration_decimals]++;
    note_stamp(survey, record);
}

void survey_lines(struct survey *survey, struct span text, const struct syscall_index *syscalls)
{
    struct layout any = {.bare_ids = true, .syscalls = syscalls};
    survey->last_small = 0;
    for (struct span line; span_line(&text, &line);) {
        struct record record;
        read_record(line, &any, false, &record);
        if (record.type <= RECORD_EXIT)
            note_record(survey, &record);
        else if (record.type == RECORD_OTHER && record.ending != ENDING_NONE)
            survey->library_calls += looks_like_ltrace(line);
        survey->summary_table |= record.type == RECORD_OTHER && is_summary_heading(line);
    }
}

static size_t commonest(const size_t *counts, size_t length)
{
    size_t best = 0;
    for (size_t i = 1; i < length; i++)
        best = counts[i] >= counts[best] && counts[i] > 0 ? i : best;
    return best;
}

struct layout layout_from(const struct survey *survey, const struct syscall_index *syscalls)
{
    size_t duration_decimals = survey->timed ? commonest(survey->duration_decimals, 10) : 6;
    return (struct layout){
        .bare_ids = survey->bare_ids * 2 > survey->calls + survey->events,
        .stamp = (enum stamp_kind)commonest(survey->stamps, COUNT_OF(survey->stamps)),
        .small_is_delta = survey->small_is_delta,
        .stamp_resolution = powers_of_ten[9 - commonest(survey->stamp_decimals, 10)],
        .duration_resolution = powers_of_ten[9 - duration_decimals],
        .syscalls = syscalls};
}
