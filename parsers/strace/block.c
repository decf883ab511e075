/* Reads a block of lines. Nearly all lines are a whole call with the same kind of leader as the
 * line before, and those take a short way that gives just what read_record would. */
#include "base/cpu.h"
#include "base/units.h"
#include "parsers/strace/arguments.h"
#include "parsers/strace/common_shapes.h"

typedef unsigned char bytes16 __attribute__((vector_size(16)));

#define SHAPE_BYTES 32

/* A leader with its digits left open: a byte fits if (byte ^ pattern) <= slack. */
struct shape {
    unsigned char pattern[SHAPE_BYTES], slack[SHAPE_BYTES];
    size_t length;
    uint8_t id_at, id_digits, seconds_at, seconds_digits, fraction_at;
    struct leader_form form;
    int64_t fraction_scale;
};

static ALWAYS_INLINE bytes16 load_bytes(const void *from)
{
    bytes16 bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

static ALWAYS_INLINE bool fits(const struct shape *shape, const char *line)
{
    bytes16 misfits =
        (bytes16)((load_bytes(line) ^ load_bytes(shape->pattern)) > load_bytes(shape->slack)) |
        (bytes16)((load_bytes(line + 16) ^ load_bytes(shape->pattern + 16)) >
                  load_bytes(shape->slack + 16));
    uint64_t halves[2];
    memcpy(halves, &misfits, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

static size_t next_digit(const char *leader, size_t at, size_t length)
{
    while (at < length && !is_digit(leader[at]))
        at++;
    return at;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (is_digit(text[count]))
        count++;
    return count;
}

/* Takes the shape of a call's leader, if that holds no more than an id and one stamp. */
static void learn_shape(struct shape *shape, const struct record *record)
{
    const char *leader = record->line.data;
    size_t length = (size_t)(record->name.data - leader), at = 0;
    if (record->type != RECORD_CALL || record->glued || length > SHAPE_BYTES ||
        record->comm.length > 0 || record->delta != NO_DELTA)
        return;
    struct shape fresh = {.length = length, .form = record->form};
    if (record->tid != NO_ID) {
        fresh.id_at = (uint8_t)next_digit(leader, 0, length);
        fresh.id_digits = (uint8_t)count_digits(leader + fresh.id_at);
        at = fresh.id_at + fresh.id_digits + !record->form.bare_id;
    }
    /* The fields of -i, -n and --secontext vary in more than their digits. */
    size_t start = span_starts(record->line, "[pid ") ? 5 : 0;
    for (size_t i = start; i < length; i++)
        if (!is_digit(leader[i]) && !strchr(i + 1 == at ? "]" : i >= at ? " :." : " ", leader[i]))
            return;
    fresh.seconds_at = (uint8_t)next_digit(leader, at, length);
    fresh.seconds_digits = record->form.stamp_kind == STAMP_TIME_OF_DAY
                               ? 8
                               : (uint8_t)count_digits(leader + fresh.seconds_at);
    fresh.fraction_at = (uint8_t)(fresh.seconds_at + fresh.seconds_digits + 1);
    fresh.fraction_scale = powers_of_ten[9 - record->form.stamp_decimals];
    memset(fresh.slack, 0xff, sizeof fresh.slack);
    for (size_t i = 0; i < length; i++) {
        fresh.pattern[i] = is_digit(leader[i]) ? '0' : (unsigned char)leader[i];
        fresh.slack[i] = is_digit(leader[i]) ? 9 : 0;
    }
    *shape = fresh;
}

static ALWAYS_INLINE int64_t number_at(const char *text, unsigned digits)
{
    if (LIKELY(digits <= 8))
        return digits_value(load_word(text), digits);
    return digits_value(load_word(text), digits - 8) * 100000000 +
           digits_value(load_word(text + digits - 8), 8);
}

static ALWAYS_INLINE bool read_shaped_leader(const struct shape *shape, const char *line,
                                             struct record *record)
{
    record->form = shape->form;
    if (shape->id_digits)
        record->tid = (int32_t)digits_value(load_word(line + shape->id_at), shape->id_digits);
    if (shape->form.stamp_kind == STAMP_NONE)
        return true;
    const char *stamp = line + shape->seconds_at;
    bool time_of_day = shape->form.stamp_kind == STAMP_TIME_OF_DAY;
    int64_t seconds = time_of_day                  ? seconds_of_day(load_word(stamp))
                      : shape->seconds_digits == 1 ? *stamp - '0'
                                                   : number_at(stamp, shape->seconds_digits);
    if (UNLIKELY(seconds > (time_of_day ? LAST_SECOND_OF_DAY : LAST_EPOCH_SECOND)))
        return false;
    record->stamp = seconds * NS_PER_S;
    if (shape->form.stamp_decimals)
        record->stamp += number_at(line + shape->fraction_at, shape->form.stamp_decimals) *
                         shape->fraction_scale;
    return true;
}

static ALWAYS_INLINE void read_common_arguments(struct record *record, unsigned flags)
{
    uint64_t word = load_word(record->arguments.data);
    unsigned digits = bytes_before(non_digits(word));
    char next = record->arguments.data[digits];
    if ((flags & (SYSCALL_PATH | SYSCALL_FUTEX)) || digits - 1 >= 7 || next == '<')
        read_arguments(record);
    else
        record->fd = (int32_t)digits_value(word, digits);
}

static ALWAYS_INLINE bool read_common_line(struct span line, const struct shape *shape,
                                           const struct layout *layout, struct record *record)
{
    /* The shortest call is longer than this, and a blank at the end needs trimming. */
    if (line.length < shape->length + 16 || !fits(shape, line.data) ||
        line.data[line.length - 1] != '>')
        return false;
    struct span body = {line.data + shape->length, line.length - shape->length};
    bool resumed = *body.data == '<' && memcmp(body.data, "<... ", 5) == 0;
    if (resumed)
        body = (struct span){body.data + 5, body.length - 5};
    const struct syscall *syscall = find_short_name(body, resumed ? ' ' : '(', layout->syscalls);
    clear_record(record, line);
    if (!syscall || !read_shaped_leader(shape, line.data, record))
        return false;
    record->syscall = syscall;
    record->name = (struct span){body.data, syscall->name.length};
    record->type = resumed ? RECORD_RESUMED : RECORD_CALL;
    body =
        (struct span){body.data + syscall->name.length + 1, body.length - syscall->name.length - 1};
    if (resumed && !span_eat(&body, "resumed>"))
        return false;
    struct span timed = body;
    if (take_common_duration(&timed, record) && find_plain_result(timed, record))
        record->ending = ENDING_TIMED;
    else
        read_ending(body, record);
    if (!resumed && (syscall->flags & (SYSCALL_FD | SYSCALL_PATH | SYSCALL_FUTEX)))
        read_common_arguments(record, syscall->flags);
    /* On stderr, a write to the terminal may have its own output inside it. */
    return layout->bare_ids || record->fd > 2 || !(syscall->flags & SYSCALL_PRINTS);
}

static ALWAYS_INLINE void read_lines(const char *text, const uint32_t *ends, size_t first,
                                     size_t count, const struct layout *layout,
                                     struct record *records)
{
    struct shape shape = {.length = (size_t)1 << 40};
    size_t start = first ? ends[first - 1] + 1 : 0;
    for (size_t i = 0; i < count; start = ends[first + i++] + 1) {
        struct span line = {text + start, ends[first + i] - start};
        if (LIKELY(read_common_line(line, &shape, layout, &records[i])))
            continue;
        read_record(line, layout, true, &records[i]);
        if (shape.length > SHAPE_BYTES || !fits(&shape, line.data))
            learn_shape(&shape, &records[i]);
    }
}

VECTOR_TWINS(read_lines,
             (const char *text, const uint32_t *ends, size_t first, size_t count,
              const struct layout *layout, struct record *records),
             (text, ends, first, count, layout, records))

void read_records(const char *text, const uint32_t *ends, size_t first, size_t count,
                  const struct layout *layout, struct record *records)
{
    read_lines_fastest(text, ends, first, count, layout, records);
}
