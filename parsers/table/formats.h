/* The registry rows of this folder. */
#pragma once

#include "parsers/format.h"

extern const struct format bcc_table_format, bcc_csv_format, fio_format, perf_trace_format,
    trace2heatmap_format, csv_format;

#define TABLE_FORMATS                                                                           \
    &bcc_table_format, &bcc_csv_format, &fio_format, &perf_trace_format, &trace2heatmap_format, \
        &csv_format,
