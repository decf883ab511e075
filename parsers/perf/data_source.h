/* Names for the fields of a sample's data_src (union perf_mem_data_src). Each is a literal, and
 * "" where the hardware did not say. */
#pragma once

#include <stdint.h>

const char *data_source_op(uint64_t source);
const char *data_source_level(uint64_t source);
const char *data_source_snoop(uint64_t source);
const char *data_source_tlb(uint64_t source);
const char *data_source_lock(uint64_t source);
/* What kept a load waiting for an earlier store. */
const char *data_source_blocked(uint64_t source);
