#include "parsers/oracle/values.h"

#include "base/attributes.h"
#include "base/clock.h"
#include "base/number.h"

#define NUMBER_LIMIT 40
#define MONTH_LIMIT 24

static bool is_separator(char c)
{
    return c == '.' || c == ',';
}

/* The offset of the decimal separator in a run of digits and separators, or its length. */
static size_t find_decimal_separator(struct span number, bool has_exponent)
{
    size_t last = number.length, count = 0;
    for (size_t i = 0; i < number.length; i++) {
        if (is_separator(number.data[i])) {
            count = last < i && number.data[last] == number.data[i] ? count + 1 : 1;
            last = i;
        }
    }
    bool groups = number.length - last == 4 && last > 0 && number.data[0] != '0' && !has_exponent;
    return count > 1 || groups ? number.length : last;
}

/* Of a space, a no-break space or an apostrophe that groups thousands; else 0. */
static size_t group_mark_length(struct span text)
{
    struct span rest = text;
    if (!span_eat(&rest, " ") && !span_eat(&rest, "'") && !span_eat(&rest, "\xc2\xa0") &&
        !span_eat(&rest, "\xe2\x80\xaf"))
        return 0;
    bool digits = rest.length >= 3 && is_digit(rest.data[0]) && is_digit(rest.data[2]);
    return digits ? text.length - rest.length : 0;
}

static size_t number_length(struct span text)
{
    size_t at = 0;
    for (size_t step = 1; at < text.length && step > 0; at += step) {
        bool plain = is_digit(text.data[at]) || is_separator(text.data[at]);
        step = plain ? 1 : at > 0 ? group_mark_length(span_skip(text, at)) : 0;
    }
    return at;
}

bool take_amount(struct span *text, int64_t scale, struct amount *amount)
{
    struct span number = span_head(*text, number_length(*text));
    struct span exponent = span_skip(*text, number.length);
    exponent = span_head(exponent, span_starts(exponent, "E+") ? strlen("E+08") : 0);
    if (number.length > NUMBER_LIMIT)
        return false;
    /* The number in plain form, and beside it a 1 in the place of its last digit. */
    char plain[NUMBER_LIMIT + 8], step[NUMBER_LIMIT + 8];
    size_t point = find_decimal_separator(number, exponent.length > 0), length = 0;
    for (size_t i = 0; i < number.length; i++) {
        if (is_digit(number.data[i]) || (i == point && i + 1 < number.length)) {
            plain[length] = i == point ? '.' : number.data[i];
            step[length++] = i == point ? '.' : '0';
        }
    }
    if (length == 0)
        return false;
    step[length - 1] = '1';
    for (size_t i = 0; i < exponent.length; i++, length++)
        plain[length] = step[length] = exponent.data[i];
    if (!parse_decimal((struct span){plain, length}, scale, &amount->value) ||
        !parse_decimal((struct span){step, length}, scale, &amount->step))
        return false;
    *text = span_skip(*text, number.length + exponent.length);
    return true;
}

/* Lower-case ASCII. Accented letters are dropped, since their bytes depend on the character set;
 * Cyrillic ones in UTF-8 become capitals that sound alike. */
static size_t fold_month(struct span name, char *folded)
{
    static const char cyrillic[] = "ABVGDEJZIJKLMNOPRSTUFHCCSS_Y_EUA";
    size_t length = 0;
    for (size_t i = 0; i < name.length; i++) {
        unsigned byte = (uint8_t)name.data[i];
        unsigned next = i + 1 < name.length ? (uint8_t)name.data[i + 1] : 0;
        if (is_letter(name.data[i]))
            folded[length++] = to_lower(name.data[i]);
        else if ((byte == 0xd0 || byte == 0xd1) && (next & 0xc0) == 0x80)
            folded[length++] = cyrillic[((byte << 6 | (next & 0x3f)) - 0x10) % 32];
    }
    return length;
}

/* English, German, French, Spanish, Italian, Portuguese, Dutch, the Scandinavian languages,
 * Polish and Russian; 0 if it is none of them. */
static int month_number(struct span name)
{
    static const char *const starts[12] = {"jan ene gen sty ANV",
                                           "feb fev fv lut FEV",
                                           "mar mr maa MAR",
                                           "apr avr abr kwi APR",
                                           "may mai mag mei maj MAJ MAA",
                                           "jun juin giu cze IUN",
                                           "jul juil lug lip IUL",
                                           "aug ao ago sie AVG",
                                           "sep set wrz SEN",
                                           "oct okt ott out pa OKT",
                                           "nov lis NOA",
                                           "dec dez dc dic des gru DEK"};
    int64_t number;
    if (take_integer(&name, &number))
        return number >= 1 && number <= 12 ? (int)number : 0;
    char letters[MONTH_LIMIT + 1];
    letters[fold_month(name, letters)] = '\0';
    for (int month = 0; month < 12; month++) {
        struct span rest = span_of(starts[month]);
        for (struct span start = span_word(&rest); start.length > 0; start = span_word(&rest))
            if (strncmp(letters, start.data, start.length) == 0)
                return month + 1;
    }
    return 0;
}

static bool take_field(struct span *text, int64_t *value)
{
    return text->length > 0 && is_digit(text->data[0]) && take_integer(text, value) &&
           *value < 10000;
}

static bool take_clock(struct span *text, int64_t *ns)
{
    int64_t hours, minutes, seconds = 0;
    if (!take_field(text, &hours) || !(span_eat(text, ":") || span_eat(text, ".")) ||
        !take_field(text, &minutes))
        return false;
    if ((span_eat(text, ":") || span_eat(text, ".")) && !take_field(text, &seconds))
        return false;
    if (span_eat(text, ".") || span_eat(text, ","))
        take_decimals_of_second(text); /* snapshots are placed to the second */
    struct span rest = *text, half = span_word(&rest);
    if (span_is_nocase(half, "am") || span_is_nocase(half, "pm"))
        hours = hours % 12 + (span_is_nocase(half, "pm") ? 12 : 0);
    *ns = hours * NS_PER_HOUR + minutes * NS_PER_MINUTE + seconds * NS_PER_S;
    return hours < 24 && minutes < 60 && seconds < 61;
}

/* A blank parts a date only around the name of a month. */
static bool precedes_month(struct span text)
{
    if (span_eat(&text, " "))
        return text.length > 0 && is_letter(text.data[0]);
    return span_starts(text, "-") || span_starts(text, ".") || span_starts(text, "/");
}

static bool take_date(struct span *text, bool year_first, int64_t *local)
{
    int64_t first, last, midnight, time;
    if (!take_field(text, &first) || !precedes_month(*text))
        return false;
    struct span field = span_head(span_skip(*text, 1), MONTH_LIMIT);
    const char *end = memchr(field.data, text->data[0], field.length);
    if (!end)
        return false;
    int month = month_number(span_between(field.data, end));
    *text = span_between(end + 1, span_end(*text));
    if (!take_field(text, &last) || !(span_eat(text, " ") || span_eat(text, "T")))
        return false;
    *text = span_trim_left(*text);
    year_first |= first > 31;
    int64_t year = year_first ? first : last, day = year_first ? last : first;
    year += year < 70 ? 2000 : year < 100 ? 1900 : 0;
    if (!take_clock(text, &time) || !date_to_ns((int)year, month, (int)day, &midnight))
        return false;
    *local = midnight + time;
    return true;
}

bool find_date(struct span *text, bool year_first, int64_t *local)
{
    for (size_t i = 0; i < text->length; i++) {
        struct span rest = span_skip(*text, i);
        if ((i == 0 || !is_digit(text->data[i - 1])) && take_date(&rest, year_first, local)) {
            *text = rest;
            return true;
        }
    }
    return false;
}
