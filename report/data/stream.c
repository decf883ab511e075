#include "report/data/stream.h"

#define PIECE ((size_t)256 << 10)

void text_stream_drain(struct text_stream *stream)
{
    if (stream->text.length < PIECE)
        return;
    if (!ferror(stream->file))
        fwrite(stream->text.data, 1, stream->text.length, stream->file);
    buffer_clear(&stream->text);
}

void put_integer(struct buffer *out, int64_t value)
{
    put_decimal(out, value, 0, 0);
}

void put_csv_integer(struct buffer *out, int64_t value, int64_t none)
{
    buffer_putc(out, ',');
    if (value != none)
        put_integer(out, value);
}

void put_decimal(struct buffer *out, int64_t value, int decimals, int least)
{
    char text[48];
    char *end = text + sizeof text, *start = end;
    uint64_t left = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (; decimals > least && left % 10 == 0; decimals--)
        left /= 10;
    for (int place = 0; left > 0 || place <= decimals; place++, left /= 10) {
        if (place == decimals && place > 0)
            *--start = '.';
        *--start = (char)('0' + left % 10);
    }
    if (value < 0)
        *--start = '-';
    buffer_append(out, start, (size_t)(end - start));
}
