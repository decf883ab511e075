/* The events that were recorded, and how each lays out its samples. The layouts are those of
 * include/uapi/linux/perf_event.h. */
#pragma once

#include "base/alloc.h"
#include "base/map.h"
#include "parsers/perf/cursor.h"

/* Bits of sample_type. */
enum {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_WEIGHT = 1 << 14,
    SAMPLE_DATA_SRC = 1 << 15,
    SAMPLE_IDENTIFIER = 1 << 16,
    SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

#define NO_ID UINT32_MAX /* a pid, tid or cpu that was not recorded */
#define MAX_EVENTS UINT16_MAX

struct perf_event {
    char *name;
    uint32_t type;
    uint64_t config, config1;
    uint64_t period; /* 1 if it was sampled by frequency */
    uint64_t sample_type, read_format, branch_sample_type, user_registers;
    bool sample_id_all;
    bool is_auxiliary; /* it only leads the group of a memory event */
    int64_t samples, measured;
};

/* Zero-initialise. */
struct perf_events {
    ARRAY(struct perf_event) list;
    struct map by_id;
};

/* Kept small, since a recording without rounds waits in memory to be sorted. */
struct memory_sample {
    uint64_t ip, address, period, data_source;
    uint64_t latency; /* 0 if not measured */
    uint32_t pid, tid, cpu;
    uint16_t event; /* its position in the list */
    uint8_t cpu_mode;
};

void events_free(struct perf_events *events);

/* Adds the event that a perf_event_attr describes. Fails if it is too short, or one too many. */
bool events_add(struct perf_events *events, struct cursor attr, struct cursor ids);
void event_set_name(struct perf_event *event, struct span name);

/* The event that owns a sample id, or NULL. */
struct perf_event *events_find(const struct perf_events *events, uint64_t id);

/* Whether its samples can say anything about memory. */
static inline bool event_is_about_memory(const struct perf_event *event)
{
    return event->sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT) && !event->is_auxiliary;
}

/* Loads faster than this many cycles were not sampled; 0 if there was no such limit. */
int64_t event_threshold(const struct perf_event *event);

/* Reads the body of a SAMPLE record. Fails if it is cut short or belongs to no event. */
bool events_read_sample(const struct perf_events *events, struct span body, bool big_endian,
                        struct memory_sample *sample, uint64_t *time);

/* The time in the trailer of any other kernel record; 0 if it has none. */
uint64_t events_record_time(const struct perf_events *events, struct cursor body);
