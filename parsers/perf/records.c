#include "parsers/perf/recording.h"

/* One bit of `misc` means something else in each kind of record. */
enum {
    MISC_MMAP_DATA = 1 << 13,
    MISC_COMM_EXEC = 1 << 13,
    MISC_FORK_EXEC = 1 << 13, /* a process that was running already: its mappings follow */
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_LOST_TO_FILTER = 1 << 15,
};

enum { AUXTRACE_ARM_SPE = 4, UPDATE_NAME = 2 };

static void accept_sample(struct recording *recording, const struct record *record)
{
    struct queued *item = queue_reserve(&recording->queue);
    if (!events_read_sample(&recording->events, record->body.rest, recording->big_endian,
                            &item->sample, &item->time)) {
        recording->bad_records++;
        return;
    }
    struct perf_event *event = &recording->events.list.items[item->sample.event];
    event->samples++;
    if (!event_is_about_memory(event))
        return;
    event->measured += item->sample.latency > 0;
    item->sample.cpu_mode = record->misc & CPU_MODE_MASK;
    queue_commit(&recording->queue);
}

/* In pipe mode: a perf_event_attr, which has its own size at byte 4, then ids. */
static void accept_attr(struct recording *recording, struct cursor body)
{
    struct cursor start = body;
    cursor_u32(&start);
    struct cursor attr = cursor_part(&body, cursor_u32(&start));
    if (!events_add(&recording->events, attr, body))
        recording->bad_records++;
}

static void accept_event_update(struct recording *recording, struct cursor body)
{
    uint64_t kind = cursor_u64(&body), id = cursor_u64(&body);
    if (kind == UPDATE_NAME)
        event_set_name(events_find(&recording->events, id), cursor_text(body));
}

static void count_lost(int64_t *total, uint64_t more)
{
    *total += (int64_t)MIN(more, (uint64_t)(TOTAL_MAX - *total));
}

void accept_record(struct recording *recording, const struct record *record)
{
    if (LIKELY(record->type == RECORD_SAMPLE)) {
        accept_sample(recording, record);
        return;
    }
    struct cursor body = record->body;
    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
        queue_add_record(&recording->queue, events_record_time(&recording->events, body),
                         record->type, record->misc, body.rest);
        break;
    case RECORD_FINISHED_ROUND:
        queue_end_round(&recording->queue);
        break;
    case RECORD_LOST:
        count_lost(&recording->lost_records, cursor_u64_at(body, 8));
        break;
    case RECORD_LOST_SAMPLES:
        if (!(record->misc & MISC_LOST_TO_FILTER))
            count_lost(&recording->lost_samples, cursor_u64(&body));
        break;
    case RECORD_THROTTLE:
        recording->throttles++;
        break;
    case RECORD_ATTR:
        accept_attr(recording, body);
        break;
    case RECORD_EVENT_UPDATE:
        accept_event_update(recording, body);
        break;
    case RECORD_BUILD_ID:
        read_build_id(recording, *record);
        break;
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(&body);
        read_feature(recording, feature, body);
        break;
    }
    case RECORD_AUXTRACE_INFO:
        recording->has_arm_spe |= cursor_u32(&body) == AUXTRACE_ARM_SPE;
        break;
    default:
        break;
    }
}

/* MMAP2 says which file it was, by device and inode or by build-id. */
static void take_file_identity(struct record *record, struct map_event *event)
{
    struct cursor identity = cursor_part(&record->body, 24);
    if (record->misc & MISC_MMAP_BUILD_ID) {
        size_t length = (size_t)cursor_integer(&identity, 1);
        cursor_skip(&identity, 3);
        event->build_id = build_id_from(span_head(identity.rest, length));
    } else {
        event->inode = cursor_u64_at(identity, 8);
    }
    cursor_skip(&record->body, 8); /* protection and flags */
}

static void apply_mapping(struct recording *recording, struct record *record)
{
    struct cursor *body = &record->body;
    unsigned mode = record->misc & CPU_MODE_MASK;
    struct map_event event = {.pid = cursor_u32(body),
                              .in_kernel = mode == MODE_KERNEL,
                              .executable = !(record->misc & MISC_MMAP_DATA)};
    cursor_u32(body);
    event.start = cursor_u64(body);
    event.length = cursor_u64(body);
    event.offset = cursor_u64(body);
    if (record->type == RECORD_MMAP2)
        take_file_identity(record, &event);
    event.path = cursor_text(*body);
    if (!body->overrun && mode < MODE_GUEST_KERNEL)
        symbolizer_map(recording->symbolizer, &event);
}

static void apply_comm(struct recording *recording, struct record *record)
{
    uint32_t pid = cursor_u32(&record->body), tid = cursor_u32(&record->body);
    if (record->body.overrun)
        return;
    labeller_name_thread(recording->labeller, tid, cursor_text(record->body));
    if (record->misc & MISC_COMM_EXEC)
        symbolizer_exec(recording->symbolizer, pid);
}

static void apply_fork(struct recording *recording, struct record *record)
{
    struct cursor *body = &record->body;
    uint32_t pid = cursor_u32(body), parent_pid = cursor_u32(body);
    uint32_t tid = cursor_u32(body), parent_tid = cursor_u32(body);
    if (body->overrun || record->misc & MISC_FORK_EXEC)
        return;
    labeller_fork_thread(recording->labeller, parent_tid, tid);
    if (pid != parent_pid)
        symbolizer_fork(recording->symbolizer, parent_pid, pid);
}

void apply_in_order(void *context, const struct queued *item)
{
    struct recording *recording = context;
    if (LIKELY(!queued_is_record(item))) {
        labeller_add_sample(recording->labeller, &item->sample,
                            (int64_t)(item->time + recording->wall_offset));
        return;
    }
    const struct held_record *held = item->record;
    struct record record = {
        held->type, held->misc, {{held->body, held->length}, recording->big_endian}};
    if (record.type == RECORD_COMM)
        apply_comm(recording, &record);
    else if (record.type == RECORD_FORK)
        apply_fork(recording, &record);
    else
        apply_mapping(recording, &record);
    recording->bad_records += record.body.overrun;
    labeller_forget_addresses(recording->labeller);
}
