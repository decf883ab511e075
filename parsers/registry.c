#include "parsers/format.h"
#include "parsers/histogram/formats.h"
#include "parsers/oracle/formats.h"
#include "parsers/perf/formats.h"
#include "parsers/table/formats.h"

extern const struct format saved_format, strace_format;

const struct format *const *all_formats(void)
{
    static const struct format *const formats[] = {
        &saved_format, &perf_format, &strace_format,
        ORACLE_FORMATS HISTOGRAM_FORMATS TABLE_FORMATS NULL};
    return formats;
}
