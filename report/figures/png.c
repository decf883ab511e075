/* See the PNG specification (ISO 15948): sections 5.3 for chunks, 9 for filters, 11 for each type.
 */
#include "report/figures/png.h"

#include <libdeflate.h>

#include "base/alloc.h"
#include "base/pages.h"
#include "report/folder.h"

/* The next level takes twice as long, for files 3% smaller. */
#define COMPRESSION_LEVEL 1
enum { FILTER_UP = 2, COLOUR_TYPE_RGB = 2 };

static void store_big_endian(void *place, size_t value)
{
    const uint8_t bytes[] = {(uint8_t)(value >> 24), (uint8_t)(value >> 16), (uint8_t)(value >> 8),
                             (uint8_t)value};
    memcpy(place, bytes, sizeof bytes);
}

static void append_chunk(struct buffer *out, const char *type, const void *data, size_t length)
{
    uint8_t number[4];
    store_big_endian(number, length);
    buffer_append(out, number, sizeof number);
    size_t start = out->length;
    buffer_puts(out, type);
    buffer_append(out, data, length);
    store_big_endian(number, libdeflate_crc32(0, out->data + start, out->length - start));
    buffer_append(out, number, sizeof number);
}

static uint32_t over_white(uint32_t pixel)
{
    return pixel + (255 - (pixel >> 24)) * 0x010101;
}

/* Each byte less the one above it. Most of a figure repeats the row above, and stays zero. */
static void filter_row(uint8_t *out, const uint32_t *row, const uint32_t *above, size_t width)
{
    enum { RUN = 8 };
    for (size_t x = 0; x < width; x++) {
        if (above && x % RUN == 0 && x + RUN <= width &&
            memcmp(row + x, above + x, RUN * sizeof *row) == 0) {
            x += RUN - 1;
            continue;
        }
        uint32_t here = over_white(row[x]), before = above ? over_white(above[x]) : 0;
        out[3 * x] = (uint8_t)((here >> 16) - (before >> 16));
        out[3 * x + 1] = (uint8_t)((here >> 8) - (before >> 8));
        out[3 * x + 2] = (uint8_t)(here - before);
    }
}

static void append_image_data(struct buffer *out, const uint32_t *pixels, size_t width,
                              size_t height)
{
    size_t stride = 1 + 3 * width;
    uint8_t *filtered = pages_alloc(height * stride);
    for (size_t y = 0; y < height; y++) {
        const uint32_t *row = pixels + y * width;
        filtered[y * stride] = FILTER_UP;
        filter_row(filtered + y * stride + 1, row, y > 0 ? row - width : NULL, width);
    }
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        die_out_of_memory();
    size_t room = libdeflate_zlib_compress_bound(compressor, height * stride);
    void *packed = xmalloc(room);
    append_chunk(out, "IDAT", packed,
                 libdeflate_zlib_compress(compressor, filtered, height * stride, packed, room));
    libdeflate_free_compressor(compressor);
    free(packed);
    pages_free(filtered, height * stride);
}

void png_encode(struct buffer *out, const uint32_t *pixels, size_t width, size_t height)
{
    static const char comment[] = "Comment\0" FILE_SIGNATURE;
    uint8_t header[13] = {[8] = 8, [9] = COLOUR_TYPE_RGB};
    store_big_endian(header, width);
    store_big_endian(header + 4, height);
    buffer_puts(out, "\x89PNG\r\n\x1a\n");
    append_chunk(out, "IHDR", header, sizeof header);
    append_chunk(out, "tEXt", comment, sizeof comment - 1);
    append_image_data(out, pixels, width, height);
    append_chunk(out, "IEND", "", 0);
}
