/* Reads a block of lines. Nearly every line is a call with a leader just like the last one's and a
 * duration in microseconds. With AVX2 such a line takes a short way, which must give exactly what
 * read_record does; all others, and all lines elsewhere, go to read_record. */
#include "base/cpu.h"
#include "base/units.h"
#include "parsers/strace/arguments.h"
#include "parsers/strace/scan.h"

static struct span line_at(const char *text, const uint32_t *ends, size_t index)
{
    size_t start = index ? ends[index - 1] + 1 : 0;
    return (struct span){text + start, ends[index] - start};
}

#if HAVE_X86_VECTORS
#include <immintrin.h>

#define SHAPE_BYTES 32
#define DURATION_BYTES 11 /* " <d.dddddd>" */
#define SHORT_WAY TARGET_AVX2 static ALWAYS_INLINE

/* A leader with its id and the last digits of its stamp left open: a byte fits if
 * (byte ^ pattern) <= slack. Those digits lie in two words, of which `digits` keeps the values. */
struct shape {
    unsigned char pattern[SHAPE_BYTES], slack[SHAPE_BYTES];
    unsigned char digits[16];
    size_t length; /* UNLEARNT at first */
    ptrdiff_t id_word, stamp_word;
    int32_t id_base;
    int64_t stamp_base, stamp_scale;
    struct leader_form form;
};

#define UNLEARNT ((size_t)1 << 40)

SHORT_WAY __m256i load32(const void *from)
{
    return _mm256_loadu_si256(from);
}

SHORT_WAY bool fits(__m256i bytes, const void *pattern, const void *slack)
{
    __m256i misfits = _mm256_subs_epu8(_mm256_xor_si256(bytes, load32(pattern)), load32(slack));
    return _mm256_testz_si256(misfits, misfits);
}

/* Opens the digits in [from, to) of the leader, and returns where their word starts. */
static ptrdiff_t open_digits(struct shape *shape, size_t from, size_t to, unsigned char *digits)
{
    for (size_t at = from; at < to; at++) {
        if (is_digit((char)shape->pattern[at])) {
            shape->pattern[at] = '0';
            shape->slack[at] = 9;
            digits[8 - (to - at)] = 0x0f;
        }
    }
    return (ptrdiff_t)to - 8;
}

/* Opens "S.ffffff", or the S alone, before the space that ends the leader. */
static bool open_stamp(struct shape *shape, const struct record *record)
{
    unsigned decimals = record->form.stamp_decimals;
    size_t end = shape->length - 1, last_second = end - (decimals ? 8 : 1);
    if (decimals != 0 && decimals != 6)
        return false;
    shape->stamp_base =
        record->stamp / NS_PER_S * NS_PER_S - (shape->pattern[last_second] - '0') * NS_PER_S;
    shape->stamp_scale = decimals ? NS_PER_US : NS_PER_S;
    shape->stamp_word = open_digits(shape, last_second, end, shape->digits + 8);
    int64_t last =
        record->form.stamp_kind == STAMP_TIME_OF_DAY ? LAST_SECOND_OF_DAY : LAST_EPOCH_SECOND;
    return shape->stamp_base / NS_PER_S + 9 <= last;
}

/* Takes the shape of a call's leader, if that holds no more than an id and one stamp. */
static void learn_shape(struct shape *shape, const struct record *record)
{
    if (record->type != RECORD_CALL || record->glued)
        return;
    struct span leader = span_between(record->line.data, record->name.data), rest = leader;
    span_eat(&rest, "[pid ");
    if (leader.length > SHAPE_BYTES || span_find(rest, "[") || span_find(rest, "<") ||
        span_find(rest, "("))
        return;
    struct shape fresh = {.length = leader.length, .id_base = NO_ID, .form = record->form};
    memcpy(fresh.pattern, leader.data, leader.length);
    memset(fresh.slack + leader.length, 0xff, SHAPE_BYTES - leader.length);
    if (record->tid != NO_ID) {
        size_t from = 0, to;
        while (!is_digit(leader.data[from]))
            from++;
        for (to = from; is_digit(leader.data[to]);)
            to++;
        fresh.id_base = 0;
        fresh.id_word = open_digits(&fresh, from, to, fresh.digits);
    }
    if (record->form.stamp_kind == STAMP_NONE || open_stamp(&fresh, record))
        *shape = fresh;
}

/* A vector whose first `count` bytes (0 to 16) are set. */
SHORT_WAY __m128i first_bytes(unsigned count)
{
    static const signed char ramp[32] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                         -1, -1, -1, -1, -1, -1, -1, -1};
    return _mm_loadu_si128((const void *)(ramp + 16 - count));
}

/* A known name of under 16 bytes that `stop` follows, if it is in its first slot. */
SHORT_WAY const struct syscall *find_name(const char *text, char stop,
                                          const struct syscall_index *index)
{
    __m128i bytes = _mm_loadu_si128((const void *)text);
    unsigned stops = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(stop)));
    unsigned length = _tzcnt_u32(stops | 1U << 16);
    bytes = _mm_and_si128(bytes, first_bytes(length));
    const struct syscall *call = &index->slots[syscall_home((uint64_t)_mm_cvtsi128_si64(bytes),
                                                            (uint64_t)_mm_extract_epi64(bytes, 1))];
    __m128i difference = _mm_xor_si128(bytes, _mm_loadu_si128((const void *)call->head));
    bool same = _mm_testz_si128(difference, difference) && call->name.length == length;
    return same && length - 1 < 15 ? call : NULL;
}

/* If the line ends `)   = 123 <0.000015>`, returns the count of the result's digits, and sets
 * *close to the bracket. Otherwise 0. */
SHORT_WAY unsigned match_ending(const char *arguments, const char *end, const char **close)
{
    static const char pattern[] = "000000000000000000000 <0.000000>";
    static const unsigned char slack[32] = {9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9,
                                            9, 9, 9, 9, 9, 0, 0, 9, 0, 9, 9, 9, 9, 9, 9, 0};
    __m256i excess =
        _mm256_subs_epu8(_mm256_xor_si256(load32(end - 32), load32(pattern)), load32(slack));
    unsigned fitting = _lzcnt_u32(
        ~(unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(excess, _mm256_setzero_si256())));
    unsigned digits = fitting - DURATION_BYTES;
    if (digits - 1 >= 8)
        return 0;
    const char *equals = end - fitting - 2;
    unsigned spaces = _lzcnt_u32(~(unsigned)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(load32(equals - 32), _mm256_set1_epi8(' '))));
    *close = equals - spaces - 1;
    bool matches =
        memcmp(equals, "= ", 2) == 0 && spaces > 0 && *close >= arguments && **close == ')';
    return matches ? digits : 0;
}

SHORT_WAY __m128i load_words(const char *first, const char *second)
{
    return _mm_set_epi64x((long long)load_word(second), (long long)load_word(first));
}

/* Reads the id, the stamp, the result and the duration, all four at once. The point in a time is
 * masked out, and the digit before it weighs 1 where the others' pairs weigh 10 and 1. */
SHORT_WAY void read_numbers(const struct shape *shape, struct span line, unsigned result_digits,
                            struct record *record)
{
    const char *end = line.data + line.length;
    const uint64_t low_halves = EVERY_BYTE(0x0f), pairs = UINT64_C(0x010a010a010a010a);
    const uint64_t pairs_of_time = UINT64_C(0x010a010a010a0001);
    __m128i leading =
        _mm_and_si128(load_words(line.data + shape->id_word, line.data + shape->stamp_word),
                      _mm_loadu_si128((const void *)shape->digits));
    __m128i trailing = _mm_andnot_si128(first_bytes(8 - result_digits),
                                        load_words(end - DURATION_BYTES - 8, end - 9));
    __m256i all = _mm256_and_si256(_mm256_set_m128i(trailing, leading),
                                   _mm256_set1_epi64x((long long)low_halves));
    all = _mm256_maddubs_epi16(all, _mm256_set_epi64x((long long)pairs_of_time, (long long)pairs,
                                                      (long long)pairs_of_time, (long long)pairs));
    all = _mm256_madd_epi16(all, _mm256_set1_epi32(1 << 16 | 100));
    all = _mm256_madd_epi16(_mm256_packus_epi32(all, all), _mm256_set1_epi32(1 << 16 | 10000));
    uint64_t front = (uint64_t)_mm256_extract_epi64(all, 0),
             back = (uint64_t)_mm256_extract_epi64(all, 2);
    record->tid = (int32_t)front + shape->id_base;
    record->stamp = shape->stamp_base + (int64_t)(front >> 32) * shape->stamp_scale;
    record->result = result_digits ? (int64_t)(uint32_t)back : NO_RESULT;
    record->duration = (int64_t)(back >> 32) * NS_PER_US;
}

/* A path with no escape in it, from after its opening quote. */
SHORT_WAY bool read_plain_path(const char *path, struct record *record)
{
    const char *at = path, *end = span_end(record->arguments);
    for (unsigned plain = 32; plain == 32 && at < end; at += plain) {
        __m256i bytes = load32(at);
        plain = _tzcnt_u32((unsigned)_mm256_movemask_epi8(
            _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
                            _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')))));
    }
    if (at >= end || *at != '"')
        return false;
    record->subject = hashed(span_between(path, at));
    return true;
}

/* A descriptor of one or two digits, a plain path, or both. Returns whether that was all. */
SHORT_WAY bool read_common_arguments(struct record *record, unsigned flags)
{
    const char *text = record->arguments.data;
    unsigned first = (unsigned char)text[0] - (unsigned)'0';
    unsigned second = (unsigned char)text[1] - (unsigned)'0', two = second < 10;
    if (!(flags & SYSCALL_FD))
        return (flags & SYSCALL_PATH) && *text == '"' && read_plain_path(text + 1, record);
    if (first <= 9 && (unsigned char)text[1 + two] < '0') {
        record->fd = (int32_t)(two ? first * 10 + second : first);
        text += 1 + two;
    } else if (memcmp(text, "AT_FDCWD", 8) == 0 && (flags & SYSCALL_PATH)) {
        record->fd = CWD_FD;
        text += 8;
    } else {
        return false;
    }
    return !(flags & SYSCALL_PATH) ||
           (memcmp(text, ", \"", 3) == 0 && read_plain_path(text + 3, record));
}

SHORT_WAY bool read_common_line(struct span line, const struct shape *shape,
                                const struct layout *layout, struct record *record)
{
    const char *end = line.data + line.length;
    /* No call is shorter than this, and a line that ends otherwise may need trimming. */
    if (line.length < shape->length + 21 || end[-1] != '>' ||
        !fits(load32(line.data), shape->pattern, shape->slack))
        return false;
    const char *name = line.data + shape->length, *close;
    bool resumed = UNLIKELY(*name == '<') && memcmp(name, "<... ", 5) == 0;
    const struct syscall *syscall = resumed ? find_name(name += 5, ' ', layout->syscalls)
                                            : find_name(name, '(', layout->syscalls);
    if (!syscall)
        return false;
    struct span body = span_between(name + syscall->name.length + 1, end);
    if (resumed && !span_eat(&body, "resumed>"))
        return false;
    unsigned result_digits = match_ending(body.data, end, &close);
    clear_record(record, line);
    read_numbers(shape, line, result_digits, record);
    record->type = resumed ? RECORD_RESUMED : RECORD_CALL;
    record->form = shape->form;
    record->syscall = syscall;
    record->name = (struct span){name, syscall->name.length};
    if (LIKELY(result_digits)) {
        record->ending = ENDING_TIMED;
        record->duration_decimals = 6;
        record->arguments = span_between(body.data, close);
    } else {
        read_ending(body, record);
    }
    if (!resumed && (syscall->flags & (SYSCALL_FD | SYSCALL_PATH | SYSCALL_FUTEX)) &&
        !read_common_arguments(record, syscall->flags))
        read_arguments(record);
    /* On stderr, a write to the terminal may have its own output inside it. */
    return layout->bare_ids || record->fd > 2 || !(syscall->flags & SYSCALL_PRINTS);
}

TARGET_AVX2 static void read_with_avx2(const char *text, const uint32_t *ends, size_t first,
                                       size_t count, const struct layout *layout,
                                       struct record *records)
{
    struct shape shape = {.length = UNLEARNT};
    const char *start = count ? line_at(text, ends, first).data : text;
    for (size_t i = 0; i < count; i++) {
        struct span line = span_between(start, text + ends[first + i]);
        start = line.data + line.length + 1;
        if (LIKELY(read_common_line(line, &shape, layout, &records[i])))
            continue;
        read_record(line, layout, true, &records[i]);
        if (shape.length == UNLEARNT || !fits(load32(line.data), shape.pattern, shape.slack))
            learn_shape(&shape, &records[i]);
    }
}
#endif

void read_records(const char *text, const uint32_t *ends, size_t first, size_t count,
                  const struct layout *layout, struct record *records)
{
#if HAVE_X86_VECTORS
    if (cpu_has_avx2()) {
        read_with_avx2(text, ends, first, count, layout, records);
        return;
    }
#endif
    for (size_t i = 0; i < count; i++)
        read_record(line_at(text, ends, first + i), layout, true, &records[i]);
}
