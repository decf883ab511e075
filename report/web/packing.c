#include "report/web/packing.h"

#include <libdeflate.h>

#include "report/web/markup.h"

#define MAX_VARINT 10

/* Columns hold differences from what the reader can work out, so that most are 0. */
enum {
    FIELD_SET,
    FIELD_FLAGS,
    FIELD_END,      /* less that of the row before */
    FIELD_BEFORE,   /* end - from */
    FIELD_AFTER,    /* to - end */
    FIELD_LATENCY,  /* as it is */
    FIELD_BELOW,    /* latency - low */
    FIELD_ABOVE,    /* high - latency */
    FIELD_COUNT,    /* less 1 */
    FIELD_SUM,      /* for events, less count * latency */
    FIELD_CHILDREN, /* sum - self */
    FIELD_BYTES,    /* plus 1 */
    FIELD_LOG_LINE, /* less that of the row before */
    ROW_FIELDS,
};

enum { FIELD_STEM, FIELD_DIMENSION, FIELD_CODE, FIELD_KIND, SET_FIELDS };

struct packed_field {
    struct buffer bytes;
    size_t rows; /* written so far; zeros wait until a value follows them */
};

void pack_bytes(struct buffer *out, struct span bytes)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    if (!compressor)
        die_out_of_memory();
    size_t room = libdeflate_zlib_compress_bound(compressor, bytes.length);
    char *packed = xmalloc(room);
    size_t length = libdeflate_zlib_compress(compressor, bytes.data, bytes.length, packed, room);
    buffer_putc(out, '"');
    markup_base64(out, packed, length);
    buffer_putc(out, '"');
    free(packed);
    libdeflate_free_compressor(compressor);
}

static ALWAYS_INLINE void put_number(struct buffer *out, int64_t number)
{
    if (UNLIKELY(out->capacity - out->length <= MAX_VARINT))
        buffer_reserve(out, MAX_VARINT);
    char *next = out->data + out->length;
    uint64_t rest = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    for (; rest >= 128; rest >>= 7)
        *next++ = (char)(rest | 128);
    *next++ = (char)rest;
    out->length = (size_t)(next - out->data);
}

static ALWAYS_INLINE void put_row(struct packed_field *fields, size_t row, const int64_t *values,
                                  size_t width)
{
    for (size_t i = 0; i < width; i++) {
        if (values[i] == 0)
            continue;
        for (; fields[i].rows <= row; fields[i].rows++)
            put_number(&fields[i].bytes, fields[i].rows == row ? values[i] : 0);
    }
}

/* Releases the fields. */
static void pack_table(struct buffer *out, struct packed_field *fields, size_t width, size_t rows)
{
    struct buffer table = {0};
    put_number(&table, (int64_t)rows);
    for (size_t i = 0; i < width; i++) {
        put_number(&table, fields[i].rows > 0);
        if (fields[i].rows == 0)
            continue;
        buffer_append(&table, fields[i].bytes.data, fields[i].bytes.length);
        for (size_t row = fields[i].rows; row < rows; row++)
            put_number(&table, 0);
        buffer_free(&fields[i].bytes);
    }
    pack_bytes(out, buffer_span(&table));
    buffer_free(&table);
}

void pack_sets(struct buffer *out, const struct cube_sets *sets)
{
    struct packed_field fields[SET_FIELDS] = {0};
    for (size_t i = 0; i < sets->sets.count; i++) {
        const struct cube_set *set = &sets->sets.items[i];
        int64_t values[SET_FIELDS] = {[FIELD_STEM] = (int64_t)i - set->parent,
                                      [FIELD_DIMENSION] = set->dim,
                                      [FIELD_CODE] = set->code,
                                      [FIELD_KIND] = set->kind};
        put_row(fields, i, values, SET_FIELDS);
    }
    pack_table(out, fields, SET_FIELDS, sets->sets.count);
}

void pack_rows(struct buffer *out, const struct cube_row *rows, size_t count, int64_t origin)
{
    struct packed_field fields[ROW_FIELDS] = {0};
    int64_t last_end = origin, last_line = ABSENT;
    for (size_t i = 0; i < count; i++) {
        const struct cube_row *row = &rows[i];
        int64_t values[ROW_FIELDS] = {
            [FIELD_SET] = row->set,
            [FIELD_FLAGS] = row->flags,
            [FIELD_END] = row->end - last_end,
            [FIELD_BEFORE] = row->end - row->from,
            [FIELD_AFTER] = row->to - row->end,
            [FIELD_LATENCY] = row->latency,
            [FIELD_BELOW] = row->latency - row->low,
            [FIELD_ABOVE] = row->high - row->latency,
            [FIELD_COUNT] = row->count - 1,
            [FIELD_SUM] = row->sum - (row->flags & ROW_BUCKET ? 0 : row->count * row->latency),
            [FIELD_CHILDREN] = row->sum - row->self,
            [FIELD_BYTES] = MIN(row->bytes, TOTAL_MAX) + 1,
            [FIELD_LOG_LINE] = MIN(row->log_line, TOTAL_MAX) - last_line,
        };
        put_row(fields, i, values, ROW_FIELDS);
        last_end = row->end;
        last_line = MIN(row->log_line, TOTAL_MAX);
    }
    pack_table(out, fields, ROW_FIELDS, count);
}
