#include "parsers/histogram/stamp.h"

#include "base/attributes.h"
#include "base/number.h"

/* The position, from 1, of the next word among three-letter `names`; 0 if it is none. */
static int take_name(struct span *text, const char *names)
{
    struct span rest = *text, word = span_word(&rest);
    for (size_t i = 0; names[i]; i += 3) {
        if (span_equal(word, (struct span){names + i, 3})) {
            *text = rest;
            return (int)(i / 3 + 1);
        }
    }
    return 0;
}

static bool take_small_number(struct span *text, int *value)
{
    struct span rest = span_trim_left(*text);
    int64_t number;
    if (!take_integer(&rest, &number) || number < 0 || number > 9999)
        return false;
    *value = (int)number;
    *text = rest;
    return true;
}

static bool take_date_in_words(struct span *text, int64_t *time)
{
    struct span rest = *text;
    int year = 0, day = 0;
    bool year_last = take_name(&rest, "MonTueWedThuFriSatSun");
    if (!year_last && !take_small_number(&rest, &year))
        return false;
    int month = take_name(&rest, "JanFebMarAprMayJunJulAugSepOctNovDec");
    if (!month || !take_small_number(&rest, &day))
        return false;
    rest = span_trim_left(rest);
    int64_t midnight, time_of_day;
    if (!take_time_of_day(&rest, &time_of_day))
        return false;
    if (year_last && !take_small_number(&rest, &year)) {
        span_word(&rest); /* date(1) names the zone before the year */
        if (!take_small_number(&rest, &year))
            return false;
    }
    if (!date_to_ns(year, month, day, &midnight))
        return false;
    *time = midnight + time_of_day;
    *text = rest;
    return true;
}

bool take_stamp(struct span *text, struct stamp *stamp)
{
    int64_t time, zone;
    if (take_iso_time(text, &time, &zone))
        *stamp = zone == NO_ZONE ? (struct stamp){time, CLOCK_LOCAL}
                                 : (struct stamp){time - zone, CLOCK_UTC};
    else if (take_time_of_day(text, &time))
        *stamp = (struct stamp){time, CLOCK_TIME_OF_DAY};
    else if (take_date_in_words(text, &time))
        *stamp = (struct stamp){time, CLOCK_LOCAL};
    else
        return false;
    return true;
}

static struct span skip_punctuation(struct span text)
{
    while (text.length > 0 && !is_digit(text.data[0]) && !is_letter(text.data[0]))
        text = span_skip(text, 1);
    return text;
}

static bool is_zone_name(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] < 'A' || text.data[i] > 'Z')
            return false;
    return text.length >= 3 && text.length <= 5;
}

bool parse_stamp_line(struct span line, struct stamp *stamp)
{
    line = skip_punctuation(line);
    if (span_starts_nocase(line, "time"))
        line = skip_punctuation(span_skip(line, span_starts_nocase(line, "timestamp") ? 9 : 4));
    if (!take_stamp(&line, stamp))
        return false;
    line = span_trim(skip_punctuation(line));
    return line.length == 0 || is_zone_name(line);
}
