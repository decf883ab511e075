#include "parsers/oracle/record.h"

#include "base/attributes.h"
#include "base/words.h"

#define TIM_LIMIT INT64_C(1000000000000000000)
#define WORD 8

/* A place in a line of at least WORD bytes. */
struct place {
    const char *at, *end;
};

#define EAT(place, literal) eat(place, literal, sizeof(literal) - 1)

static ALWAYS_INLINE bool eat(struct place *place, const char *text, size_t length)
{
    if ((size_t)(place->end - place->at) < length || memcmp(place->at, text, length) != 0)
        return false;
    place->at += length;
    return true;
}

/* The next bytes, the first of them lowest, with zeros beyond the line's end. */
static ALWAYS_INLINE uint64_t next_word(const struct place *place)
{
    size_t left = (size_t)(place->end - place->at);
    if (LIKELY(left >= WORD))
        return load_word(place->at);
    uint64_t word = load_word(place->end - WORD);
    return left ? word >> 8 * (WORD - left) : 0;
}

#define ZEROS EVERY_BYTE('0')
#define WORD_SCALE 100000000

/* Reads digits eight at a time: most of a trace is 15-digit cursors and 16-digit times, and
 * take_unsigned would be most of the cost of a line. Wraps beyond 64 bits; returns the count. */
static ALWAYS_INLINE size_t take_digits(struct place *place, uint64_t *value)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    const char *start = place->at;
    uint64_t digits, others;
    for (*value = 0; !(others = bytes_above_nine(digits = next_word(place) ^ ZEROS));
         place->at += WORD)
        *value = *value * WORD_SCALE + join_digits(digits);
    unsigned count = (unsigned)__builtin_ctzll(others) / 8;
    if (count > 0)
        *value = *value * powers[count] + join_digits(digits << 8 * (WORD - count));
    place->at += count;
    return (size_t)(place->at - start);
}

/* Moves *end back over a number, as take_number would read it. Somewhere before *end must stand
 * a character that is no digit, with WORD more bytes before it. */
static ALWAYS_INLINE int64_t take_number_backwards(const char **end, int64_t limit)
{
    const char *last = *end;
    uint64_t value = 0, scale = 1, digits, others;
    for (;; *end -= WORD, scale *= WORD_SCALE) {
        digits = next_word(&(struct place){*end - WORD, *end}) ^ ZEROS;
        others = bytes_above_nine(digits);
        if (others)
            break;
        value += join_digits(digits) * scale;
    }
    unsigned count = (unsigned)__builtin_clzll(others) / 8;
    if (count > 0)
        value += join_digits(digits & UINT64_MAX << 8 * (WORD - count)) * scale;
    *end -= count;
    return *end < last && last - *end < 19 && value < (uint64_t)limit ? (int64_t)value : NO_NUMBER;
}

/* NO_NUMBER if there is none, or it is not below `limit`. */
static ALWAYS_INLINE int64_t take_number(struct place *place, int64_t limit)
{
    uint64_t value;
    size_t digits = take_digits(place, &value);
    return digits > 0 && digits < 19 && value < (uint64_t)limit ? (int64_t)value : NO_NUMBER;
}

static ALWAYS_INLINE bool take_cursor(struct place *place, struct record *record)
{
    size_t digits = take_digits(place, &record->cursor);
    return digits > 0 && digits <= 20;
}

/* The number after the first `key` from `place` on. */
static int64_t find_number(struct place place, const char *key, int64_t limit)
{
    const char *found = span_find(span_between(place.at, place.end), key);
    if (!found)
        return NO_NUMBER;
    place.at = found + strlen(key);
    return take_number(&place, limit);
}

/* Waits before 10.2 end in " p1=4 p2=9 p3=1", with no object and no time. */
static bool parse_untimed_parameters(struct place place, struct record *record)
{
    uint64_t first, ignored;
    bool whole = EAT(&place, " p1=") && (EAT(&place, "-") + take_digits(&place, &first)) &&
                 EAT(&place, " p2=") && (EAT(&place, "-") + take_digits(&place, &ignored)) &&
                 EAT(&place, " p3=") && (EAT(&place, "-") + take_digits(&place, &ignored));
    if (whole && first < NO_OBJECT &&
        (span_starts(record->name, "db file s") || span_starts(record->name, "direct path")))
        record->file = (int64_t)first;
    return whole && place.at == place.end;
}

/* `place` is after the event's name. Parameter names can be anything, so the line's last two
 * fields are read from its end. */
static bool parse_wait_fields(struct place place, struct record *record)
{
    if (!EAT(&place, "' ela="))
        return false;
    EAT(&place, " ");
    record->elapsed = take_number(&place, AMOUNT_LIMIT);
    record->object = record->file = NO_NUMBER;
    struct span parameters = span_between(place.at, place.end);
    if (record->elapsed < 0 || !span_starts(parameters, " "))
        return false;
    if (UNLIKELY(memchr(parameters.data, ':', parameters.length)) && record_find_glued(parameters))
        return false;

    const char *back = place.end;
    int64_t tim = take_number_backwards(&back, TIM_LIMIT);
    if (UNLIKELY(back - place.at < 5 || memcmp(back - 5, " tim=", 5) != 0))
        return parse_untimed_parameters(place, record);
    back -= 5;
    int64_t object = take_number_backwards(&back, NO_OBJECT);
    if (back - place.at >= 5 && memcmp(back - 5, "obj#=", 5) == 0)
        record->object = object;
    if (EAT(&place, " file#=") || EAT(&place, " file number="))
        record->file = take_number(&place, NO_OBJECT);
    record->tim = tim;
    return tim >= 0;
}

static bool parse_wait(struct place place, struct record *record)
{
    if (!take_cursor(&place, record) || !EAT(&place, ": nam='"))
        return false;
    const char *quote = memchr(place.at, '\'', (size_t)(place.end - place.at));
    if (!quote || quote == place.at)
        return false;
    record->name = span_between(place.at, quote);
    place.at = quote;
    return parse_wait_fields(place, record);
}

/* Steps over one "name=value," whose name we have no use for. */
static bool skip_field(struct place *place)
{
    while (place->at < place->end && (is_letter(*place->at) || *place->at == '_'))
        place->at++;
    if (!EAT(place, "="))
        return false;
    while (place->at < place->end && *place->at != ',' && *place->at != '=')
        place->at++;
    return EAT(place, ",");
}

#define FIELD(place, name, value) take_field(place, name "=", sizeof(name), value)

static ALWAYS_INLINE void take_field(struct place *place, const char *key, size_t length,
                                     int64_t *value)
{
    if (!eat(place, key, length))
        return;
    /* Most fields are one digit. */
    if (place->end - place->at >= 2 && place->at[1] == ',' && is_digit(place->at[0]))
        *value = *place->at++ - '0';
    else
        *value = take_number(place, AMOUNT_LIMIT);
    EAT(place, ",");
}

/* Fields come and go between releases. One round takes all that stand in the usual order. */
static bool parse_call_fields(struct place place, struct record *record)
{
    int64_t depth = NO_NUMBER, ignored;
    record->usage = (struct usage){NO_NUMBER, 0, 0, 0};
    record->elapsed = record->rows = record->misses = record->bytes = NO_NUMBER;
    while (!EAT(&place, "tim=")) {
        const char *before = place.at;
        FIELD(&place, "c", &record->usage.cpu);
        FIELD(&place, "e", &record->elapsed);
        FIELD(&place, "p", &record->usage.disk);
        FIELD(&place, "cr", &record->usage.query);
        FIELD(&place, "cu", &record->usage.current);
        FIELD(&place, "mis", &record->misses);
        FIELD(&place, "r", &record->rows);
        FIELD(&place, "dep", &depth);
        FIELD(&place, "og", &ignored);
        FIELD(&place, "plh", &ignored);
        FIELD(&place, "bytes", &record->bytes);
        if (place.at == before && !skip_field(&place))
            return false;
    }
    record->tim = take_number(&place, TIM_LIMIT);
    record->depth = (int16_t)MIN(depth, DEPTH_LIMIT);
    const struct usage *usage = &record->usage;
    return place.at == place.end && depth < DEPTH_LIMIT &&
           (record->tim | record->elapsed | usage->cpu | usage->disk | usage->query |
            usage->current) >= 0;
}

/* `place` is after the name and its " #". */
static bool parse_call(struct place place, struct record *record, const char *name,
                       enum call_type type)
{
    record->name = span_between(name, place.at - 2);
    record->call = (uint8_t)type;
    return take_cursor(&place, record) && EAT(&place, ":") && parse_call_fields(place, record) &&
           record->depth >= 0;
}

/* The part that PARSING IN CURSOR and PARSE ERROR share. */
static bool parse_statement(struct place place, struct record *record)
{
    if (!take_cursor(&place, record) || !(EAT(&place, " len=") || EAT(&place, ":len=")))
        return false;
    record->length = take_number(&place, AMOUNT_LIMIT);
    record->depth = (int16_t)find_number(place, " dep=", DEPTH_LIMIT);
    record->tim = find_number(place, " tim=", TIM_LIMIT);
    record->error = (int32_t)find_number(place, " err=", INT32_MAX);
    struct span rest = span_between(place.at, place.end);
    const char *id = span_find(rest, " sqlid='"), *hash = span_find(rest, " hv=");
    record->name = SPAN("");
    if (id || hash) {
        place.at = id ? id + strlen(" sqlid='") : hash + strlen(" hv=");
        const char *end = memchr(place.at, id ? '\'' : ' ', (size_t)(place.end - place.at));
        if (end && end - place.at <= 20)
            record->name = span_between(place.at, end);
    }
    return record->length >= 0;
}

static bool parse_error(struct place place, struct record *record)
{
    if (!take_cursor(&place, record) || !EAT(&place, ":err="))
        return false;
    record->error = (int32_t)take_number(&place, INT32_MAX);
    return record->error >= 0;
}

static enum record_type whole(bool parsed, enum record_type type)
{
    return parsed ? type : RECORD_DAMAGED;
}

/* "LOBREAD: type=PERSISTENT LOB,bytes=80,c=0,e=25,..." */
static enum record_type parse_lob(struct place place, struct record *record, const char *name)
{
    while (place.at < place.end && *place.at >= 'A' && *place.at <= 'Z')
        place.at++;
    record->name = span_between(name, place.at);
    record->call = CALL_OTHER;
    if (!EAT(&place, ": ") || !memchr(place.at, '=', (size_t)(place.end - place.at)))
        return RECORD_OTHER;
    return whole(parse_call_fields(place, record), RECORD_CALL);
}

static enum record_type parse_bind_line(struct place place, struct record *record)
{
    while (EAT(&place, " "))
        continue;
    if (EAT(&place, "value=\"")) {
        record->name = span_between(place.at, place.end);
        return RECORD_BIND_STRING;
    }
    if (!EAT(&place, "kxsbbbfp=") && !EAT(&place, "bfp="))
        return RECORD_OTHER;
    record->length = find_number(place, " avl=", AMOUNT_LIMIT);
    return RECORD_BIND_LENGTH;
}

static enum record_type parse_line(struct place place, struct record *record)
{
    const char *start = place.at;
    if (EAT(&place, "WAIT #"))
        return whole(parse_wait(place, record), RECORD_WAIT);
    if (*start == ' ')
        return parse_bind_line(place, record);
    if (EAT(&place, "FETCH #"))
        return whole(parse_call(place, record, start, CALL_FETCH), RECORD_CALL);
    if (EAT(&place, "EXEC #"))
        return whole(parse_call(place, record, start, CALL_EXEC), RECORD_CALL);
    if (EAT(&place, "CLOSE #"))
        return whole(parse_call(place, record, start, CALL_CLOSE), RECORD_CALL);
    if (EAT(&place, "PARSE #"))
        return whole(parse_call(place, record, start, CALL_PARSE), RECORD_CALL);
    if (EAT(&place, "UNMAP #") || EAT(&place, "SORT UNMAP #"))
        return whole(parse_call(place, record, start, CALL_OTHER), RECORD_CALL);
    if (EAT(&place, "LOB"))
        return parse_lob(place, record, start);
    if (EAT(&place, "BINDS #"))
        return whole(take_cursor(&place, record) && EAT(&place, ":"), RECORD_BINDS);
    if (EAT(&place, "RPC BINDS:"))
        return RECORD_BINDS;
    if (EAT(&place, "PARSING IN CURSOR #"))
        return whole(parse_statement(place, record), RECORD_PARSING);
    if (EAT(&place, "PARSE ERROR #"))
        return whole(parse_statement(place, record), RECORD_PARSE_ERROR);
    if (EAT(&place, "ERROR #"))
        return whole(parse_error(place, record), RECORD_ERROR);
    if (EAT(&place, "END OF STMT"))
        return place.at == place.end ? RECORD_END_OF_STATEMENT : RECORD_OTHER;
    if (EAT(&place, "*** "))
        return RECORD_STARS;
    return EAT(&place, "========") ? RECORD_BLANK : RECORD_OTHER;
}

void record_parse(struct span line, struct record *record)
{
    record->cursor = 0;
    record->elapsed = 0;
    record->tim = record->depth = NO_NUMBER;
    if (line.length >= WORD)
        record->type = (uint8_t)parse_line((struct place){line.data, span_end(line)}, record);
    else
        record->type = line.length > 0 ? RECORD_OTHER : RECORD_BLANK;
}

const char *record_find_glued(struct span line)
{
    static const char *const starts[] = {"WAIT #",  "FETCH #", "EXEC #",
                                         "CLOSE #", "PARSE #", "PARSING IN CURSOR #"};
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *found = span_find(span_skip(line, 1), starts[i]);
        if (found && (!first || found < first))
            first = found;
    }
    return first;
}
