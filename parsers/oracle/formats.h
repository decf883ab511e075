/* The registry rows of this folder. */
#pragma once

#include "parsers/format.h"

extern const struct format oracle_trace_format, oracle_awr_format, oracle_export_format,
    oracle_refused_format;

#define ORACLE_FORMATS \
    &oracle_refused_format, &oracle_trace_format, &oracle_awr_format, &oracle_export_format,
