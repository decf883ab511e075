/* The registry rows of this folder. */
#pragma once

#include "parsers/format.h"

extern const struct format pylatencymap_format, systemtap_format, dtrace_format, bcc_format,
    bpftrace_format, bpftrace_json_format, hdr_log_format, fio_histogram_format;

/* Records come first, since they may hold the tables of the two that follow. */
#define HISTOGRAM_FORMATS                                                                   \
    &pylatencymap_format, &systemtap_format, &dtrace_format, &bcc_format, &bpftrace_format, \
        &bpftrace_json_format, &hdr_log_format, &fio_histogram_format,
