/* The parts of a line in the shapes that nearly all lines have, for the short way through a block
 * and for the general one alike. */
#pragma once

#include "base/units.h"
#include "parsers/strace/record.h"
#include "parsers/strace/scan.h"

#define LAST_SECOND_OF_DAY (24 * 3600)
#define LAST_EPOCH_SECOND INT64_C(4200000000)

static ALWAYS_INLINE void clear_record(struct record *record, struct span line)
{
    record->ending = ENDING_NONE;
    record->form = (struct leader_form){0};
    record->futex_wait = record->glued = false;
    record->tid = NO_ID;
    record->fd = NO_FD;
    record->stamp = 0;
    record->delta = NO_DELTA;
    record->result = NO_RESULT;
    record->syscall = NULL;
    record->line = line;
    record->comm = record->result_mark = (struct span){0};
    record->fd_mark = record->subject = record->error = (struct hashed){0};
}

/* Of the eight bytes "HH:MM:SS". */
static ALWAYS_INLINE int64_t seconds_of_day(uint64_t word)
{
    uint64_t digits = word & UINT64_C(0x0f0f000f0f000f0f), pairs = digits * 10 + (digits >> 8);
    return (int64_t)((pairs & 0xff) * 3600 + (pairs >> 24 & 0xff) * 60 + (pairs >> 48 & 0xff));
}

/* Finds a known name of under 16 bytes, followed by `stop`, in one look at the table. */
static ALWAYS_INLINE const struct syscall *find_short_name(struct span text, char stop,
                                                           const struct syscall_index *index)
{
    uint64_t first = load_word(text.data), second = load_word(text.data + 8);
    uint64_t in_first = bytes_equal_to(first, stop), in_second = bytes_equal_to(second, stop);
    /* A mark is the top bit of its byte: keep the bytes below the lowest mark. */
    first &= ((in_first & -in_first) >> 7) - 1;
    second &= in_first ? 0 : ((in_second & -in_second) >> 7) - 1;
    const struct syscall *call = &index->slots[syscall_home(first, second)];
    bool found = call->head[0] == first && call->head[1] == second &&
                 call->name.length - 1 < MIN(text.length - 1, 15) && text.length > 0 &&
                 text.data[call->name.length] == stop;
    return found ? call : NULL;
}

/* Takes ` <d.dddddd>` off the end of *text, which ends in '>'. */
static ALWAYS_INLINE bool take_common_duration(struct span *text, struct record *record)
{
    const char *close = text->data + text->length - 1;
    uint64_t word = load_word(close - 8);
    if (text->length <= 11 || memcmp(close - 10, " <", 2) != 0 || close[-7] != '.' ||
        non_digits(word) != 0x8000)
        return false;
    record->duration = (close[-8] - '0') * NS_PER_S + digits_value(word >> 16, 6) * NS_PER_US;
    record->duration_decimals = 6;
    text->length -= 11;
    return true;
}

/* Where the `)` is, if `equals` is the sign in `)   = `; else NULL. */
static ALWAYS_INLINE const char *closing_bracket(const char *start, const char *equals)
{
    if (equals - start < 2 || equals[-1] != ' ' || equals[1] != ' ')
        return NULL;
    const char *after = equals;
    for (unsigned spaces = 8; spaces == 8 && after > start; after -= spaces)
        spaces = bytes_after(nonzero_bytes(load_word(after - 8) ^ EVERY_BYTE(' ')));
    return after > start && after[-1] == ')' ? after - 1 : NULL;
}

/* Most results are a few digits and nothing else. */
static ALWAYS_INLINE bool find_plain_result(struct span text, struct record *record)
{
    const char *end = text.data + text.length;
    unsigned digits = bytes_after(non_digits(load_word(end - 8)));
    if (digits == 0 || digits + 4 > text.length || end[-2 - (int)digits] != '=')
        return false;
    const char *close = closing_bracket(text.data, end - digits - 2);
    if (!close)
        return false;
    record->result = digits_value(load_word(end - digits), digits);
    record->arguments = span_between(text.data, close);
    return true;
}
