#include "tests/unit/perf_writer.h"

#include <zstd.h>

#include "base/alloc.h"

enum { LOADS_ID = 11, CYCLES_ID = 22, ATTR_SIZE = 136, EVENTS = 2 };

#define BIT(n) (UINT64_C(1) << (n))
#define COMMON_FIELDS (BIT(16) | BIT(0) | BIT(1) | BIT(2))
/* READ, CALLCHAIN, ID, CPU, STREAM_ID, RAW, BRANCH_STACK, REGS_USER, STACK_USER, PHYS_ADDR */
#define OPTIONAL_FIELDS \
    (BIT(4) | BIT(5) | BIT(6) | BIT(7) | BIT(9) | BIT(10) | BIT(11) | BIT(12) | BIT(13) | BIT(19))

struct output {
    const struct perf_writer *writer;
    struct buffer bytes;
};

static void put(struct output *out, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        buffer_putc(&out->bytes, (char)(value >> 8 * (out->writer->big_endian ? size - 1 - i : i)));
}

static void put_filler(struct output *out, size_t words)
{
    buffer_repeat(&out->bytes, "\x7f", 8 * words);
}

static void put_text(struct output *out, const char *text, size_t size)
{
    buffer_puts(&out->bytes, text);
    for (size_t i = strlen(text); i < size; i++)
        put(out, 0, 1);
}

/* Appends *body to *to as a record, and frees it. */
static void put_record(struct buffer *to, uint32_t type, uint16_t misc, struct output *body)
{
    struct output header = {body->writer, *to};
    put(&header, type, 4);
    put(&header, misc, 2);
    put(&header, body->bytes.length + 8, 2);
    *to = header.bytes;
    buffer_append(to, buffer_text(&body->bytes), body->bytes.length);
    buffer_free(&body->bytes);
}

static void put_sample_start(struct output *out, uint64_t id, const struct written_sample *sample)
{
    put(out, id, 8);
    put(out, sample->ip, 8);
    put(out, sample->pid, 4);
    put(out, sample->pid, 4);
    put(out, sample->time, 8);
}

/* Their lengths change from sample to sample, and are sometimes 0. */
static void put_variable_fields(struct output *out, size_t count)
{
    put(out, count, 8); /* a group's counts: two times, then value, id and lost for each */
    put_filler(out, 2 + 3 * count);
    put(out, count, 8); /* call chain */
    put_filler(out, count);
    put(out, 4 + 8 * count, 4); /* raw */
    put(out, 0, 4);
    put_filler(out, count);
    put(out, count, 8); /* branches, with an index and counters */
    put_filler(out, 1 + 4 * count);
    put(out, count ? 2 : 0, 8); /* three registers */
    put_filler(out, count ? 3 : 0);
    put(out, 8 * count, 8); /* stack, and how much of it is used */
    put_filler(out, count ? count + 1 : 0);
}

void write_sample(struct perf_writer *writer, struct written_sample sample)
{
    struct output out = {writer};
    put_sample_start(&out, LOADS_ID, &sample);
    put(&out, sample.address, 8);
    if (writer->every_field) {
        put(&out, LOADS_ID, 8);
        put(&out, LOADS_ID, 8);
        put(&out, 3, 4); /* the CPU */
        put(&out, 0, 4);
    }
    put(&out, sample.period, 8);
    if (writer->every_field)
        put_variable_fields(&out, sample.time % 3);
    put(&out, sample.latency | (writer->weight_struct ? UINT64_C(0x12340567) << 32 : 0), 8);
    put(&out, sample.data_source, 8);
    put_filler(&out, writer->every_field);
    put_record(&writer->records, 9, 2, &out);
}

void write_cycles_sample(struct perf_writer *writer, uint64_t time)
{
    struct output out = {writer};
    put_sample_start(&out, CYCLES_ID, &(struct written_sample){time, 1});
    put_record(&writer->records, 9, 2, &out);
}

/* Odd times go by one event's trailer, even times by the other's. */
static void finish_with_trailer(struct perf_writer *writer, uint32_t type, uint16_t misc,
                                struct output *out, uint64_t time)
{
    put(out, 0, 8);
    put(out, time, 8);
    put_filler(out, time % 2 && writer->every_field ? 3 : 0);
    put(out, time % 2 ? LOADS_ID : CYCLES_ID, 8);
    put_record(&writer->records, type, misc, out);
}

void write_mapping(struct perf_writer *writer, uint64_t time, uint32_t pid, uint64_t start,
                   uint64_t length, uint64_t offset, const char *path)
{
    struct output out = {writer};
    put(&out, pid, 4);
    put(&out, pid, 4);
    put(&out, start, 8);
    put(&out, length, 8);
    put(&out, offset, 8);
    put_filler(&out, 4);
    put_text(&out, path, 64);
    finish_with_trailer(writer, 10, pid == UINT32_MAX ? 1 : 2, &out, time);
}

void write_exec(struct perf_writer *writer, uint64_t time, uint32_t pid, const char *name)
{
    struct output out = {writer};
    put(&out, pid, 4);
    put(&out, pid, 4);
    put_text(&out, name, 16);
    finish_with_trailer(writer, 3, 1 << 13, &out, time);
}

void write_fork(struct perf_writer *writer, uint64_t time, uint32_t parent, uint32_t child)
{
    struct output out = {writer};
    for (int i = 0; i < 2; i++) {
        put(&out, child, 4);
        put(&out, parent, 4);
    }
    put(&out, time, 8);
    finish_with_trailer(writer, 7, 0, &out, time);
}

void write_plain(struct perf_writer *writer, uint32_t type, uint64_t first, uint64_t second)
{
    struct output out = {writer};
    put(&out, first, 8);
    put(&out, second, 8);
    put_record(&writer->records, type, 0, &out);
}

static void put_attr(struct output *out, bool loads)
{
    const struct perf_writer *writer = out->writer;
    uint64_t fields = BIT(3) | BIT(8) | BIT(15) | BIT(writer->weight_struct ? 24 : 14) |
                      (writer->every_field ? OPTIONAL_FIELDS : 0);
    put(out, loads ? 4 : 0, 4);
    put(out, ATTR_SIZE, 4);
    put(out, loads ? 0x1cd : 0, 8);
    put(out, 4000, 8);
    put(out, COMMON_FIELDS | (loads ? fields : 0), 8);
    put(out, 31, 8); /* read_format: everything */
    put_text(out, writer->big_endian ? "\x01\x20\x20" : "\x80\x04\x04", 8); /* bits 7, 10, 18 */
    put(out, 0, 8);
    put(out, 30, 8);
    put(out, 0, 8);
    put(out, BIT(17) | BIT(19), 8);
    put(out, 0x111, 8);
    put_text(out, "", ATTR_SIZE - 88);
}

static void put_event_names(struct output *out)
{
    put(out, EVENTS, 4);
    put(out, ATTR_SIZE, 4);
    for (int loads = 1; loads >= 0; loads--) {
        put_attr(out, loads);
        put(out, 1, 4);
        put(out, 16, 4);
        put_text(out, loads ? "mem-loads" : "cycles", 16);
        put(out, loads ? LOADS_ID : CYCLES_ID, 8);
    }
}

/* One frame that is never closed, cut into payloads without regard to the records in it. */
static void compress_records(struct perf_writer *writer)
{
    size_t room = ZSTD_compressBound(writer->records.length) + 64;
    ZSTD_outBuffer frame = {xmalloc(room), room, 0};
    ZSTD_inBuffer input = {writer->records.data, writer->records.length, 0};
    ZSTD_CCtx *encoder = ZSTD_createCCtx();
    ZSTD_compressStream2(encoder, &frame, &input, ZSTD_e_flush);
    ZSTD_freeCCtx(encoder);
    buffer_clear(&writer->records);
    for (size_t at = 0; at < frame.pos; at += 101) {
        struct output out = {writer};
        size_t length = MIN(101, frame.pos - at);
        put(&out, length, writer->compressed_type == 83 ? 8 : 0);
        buffer_append(&out.bytes, (char *)frame.dst + at, length);
        put(&out, 0, writer->compressed_type == 83 ? 3 : 0);
        put_record(&writer->records, writer->compressed_type, 0, &out);
    }
    free(frame.dst);
}

static void put_pipe(struct output *out)
{
    put(out, 16, 8);
    for (int loads = 1; loads >= 0; loads--) {
        struct output attr = {out->writer};
        put_attr(&attr, loads);
        put(&attr, loads ? LOADS_ID : CYCLES_ID, 8);
        put_record(&out->bytes, 64, 0, &attr);
    }
    struct output feature = {out->writer};
    put(&feature, 12, 8);
    put_event_names(&feature);
    put_record(&out->bytes, 80, 0, &feature);
    buffer_append(&out->bytes, out->writer->records.data, out->writer->records.length);
}

static void put_file(struct output *out)
{
    const struct buffer *records = &out->writer->records;
    const uint64_t ids = 104, attrs = ids + 8 * EVENTS, entry = ATTR_SIZE + 16;
    const uint64_t data = attrs + EVENTS * entry, features = data + records->length + 32;
    const uint64_t header[] = {104, entry, attrs, EVENTS * entry, data, records->length, 0, 0};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        put(out, header[i], 8);
    int long_size = out->writer->narrow_longs ? 4 : 8;
    put(out, BIT(3) | BIT(12), long_size);
    put_text(out, "", 32 - long_size);
    put(out, LOADS_ID, 8);
    put(out, CYCLES_ID, 8);
    for (uint64_t i = 0; i < EVENTS; i++) {
        put_attr(out, i == 0);
        put(out, ids + 8 * i, 8);
        put(out, 8, 8);
    }
    buffer_append(&out->bytes, records->data, records->length);
    const uint64_t table[] = {features, 4, features + 4, 8 + EVENTS * (ATTR_SIZE + 32)};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        put(out, table[i], 8);
    put(out, 0, 4); /* an empty host name */
    put_event_names(out);
}

struct buffer perf_writer_finish(struct perf_writer *writer)
{
    if (writer->compressed_type)
        compress_records(writer);
    struct output out = {writer};
    buffer_puts(&out.bytes, writer->big_endian ? "2ELIFREP" : "PERFILE2");
    if (writer->pipe)
        put_pipe(&out);
    else
        put_file(&out);
    buffer_free(&writer->records);
    return out.bytes;
}
