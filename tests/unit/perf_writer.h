/* Writes synthetic perf.data, for layouts that perf cannot record without other hardware. It
 * spells out the format by itself, sharing no constant with the reader. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

/* Set the layout, add records, then call perf_writer_finish. There are two events, with unlike
 * samples: "mem-loads" with a threshold of 30, and "cycles". */
struct perf_writer {
    bool big_endian, narrow_longs, pipe;
    bool weight_struct, every_field;
    uint32_t compressed_type; /* 81, 83 or 0 */
    struct buffer records;
};

struct written_sample {
    uint64_t time;
    uint32_t pid;
    uint64_t ip, address, latency, data_source, period;
};

void write_sample(struct perf_writer *writer, struct written_sample sample);
void write_cycles_sample(struct perf_writer *writer, uint64_t time);
void write_mapping(struct perf_writer *writer, uint64_t time, uint32_t pid, uint64_t start,
                   uint64_t length, uint64_t offset, const char *path);
void write_exec(struct perf_writer *writer, uint64_t time, uint32_t pid, const char *name);
void write_fork(struct perf_writer *writer, uint64_t time, uint32_t parent, uint32_t child);
/* A record of any type whose body is two u64. */
void write_plain(struct perf_writer *writer, uint32_t type, uint64_t first, uint64_t second);

/* The whole file, which the caller frees. */
struct buffer perf_writer_finish(struct perf_writer *writer);
