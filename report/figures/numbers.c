#include "report/figures/numbers.h"

#include <stdio.h>

#include "base/attributes.h"

/* Up to here, the text's "9,999 Gcyc" is narrow enough. */
#define MOST_FULL_CYCLES INT64_C(9999000000000)

struct short_text short_number(double value, enum unit unit)
{
    static const char *const multiples[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t multiple = 0;
    for (; value >= 999.5 && multiple + 1 < COUNT_OF(multiples); multiple++)
        value /= 1000;
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%.3g%s%s%s", value, unit == UNIT_UNKNOWN ? "" : " ",
             multiples[multiple],
             unit == UNIT_NS       ? "ns"
             : unit == UNIT_CYCLES ? "cyc"
                                   : "");
    return text;
}

struct short_text short_count(int64_t count)
{
    return count < 100000000 ? format_count(count) : short_number((double)count, UNIT_UNKNOWN);
}

struct short_text short_latency(int64_t value, enum unit unit)
{
    if (unit == UNIT_NS || value < 100000 || (unit == UNIT_CYCLES && value < MOST_FULL_CYCLES))
        return format_latency(value, unit);
    return short_number((double)value, unit);
}

struct short_text short_latency_round(int64_t value, enum unit unit)
{
    if (unit == UNIT_NS || value < 1000 || (value < 100000 && value % 100 != 0))
        return format_latency_round(value, unit);
    return short_number((double)value, unit);
}

struct short_text short_estimate(struct estimate estimate, enum unit unit)
{
    bool open = estimate.high == OPEN_END;
    const char *sign = estimate.low == estimate.high ? "" : open ? "≥" : "~";
    struct short_text text = {"-"};
    if (estimate.value != ABSENT)
        snprintf(text.text, sizeof text.text, "%s%s", sign,
                 short_latency(open ? estimate.low : estimate.value, unit).text);
    return text;
}
