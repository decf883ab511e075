#include "parsers/own_report.h"

#include "base/paths.h"
#include "base/signature.h"
#include "parsers/format.h"

#define BYTES_LOOKED_AT 4096

static bool is_signed_markup(struct span start)
{
    return (span_starts(start, "<") || span_starts(start, "\x89PNG")) &&
           span_find(span_head(start, SIGNATURE_REACH), FILE_SIGNATURE);
}

static bool opens_data_file(struct span line)
{
    return span_starts(line, "{\"schema\": ") ||
           span_is(line, "time_from,time_to,latency_from,latency_to,count,waited") ||
           span_find(line, "kind,unit,count,errors,sum,self,min,mean,");
}

/* Under a summary's title stand its formats; under a comparison's, its two sides. */
static bool is_subtitle(struct span line)
{
    if (!span_find(line, " | ") && !span_find(line, " \u00b7 "))
        return false;
    struct span first = span_word(&line);
    first.length -= span_ends(first, ",");
    for (const struct format *const *format = all_formats(); *format; format++)
        if (span_is(first, (*format)->name))
            return span_find(line, " operation") || span_find(line, " sample") ||
                   span_find(line, " window average");
    return span_is(first, "before:") && span_find(line, " after: ");
}

bool is_own_report(struct span start)
{
    struct span rest = span_head(start, BYTES_LOOKED_AT), line;
    return is_signed_markup(start) || (span_line(&rest, &line) && opens_data_file(line)) ||
           (span_line(&rest, &line) && is_subtitle(line));
}

bool is_own_report_file(const char *path)
{
    char room[BYTES_LOOKED_AT];
    return is_own_report(read_file_start(path, room, sizeof room));
}
