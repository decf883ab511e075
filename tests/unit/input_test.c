#include "base/alloc.h"
#include "base/buffer.h"
#include "input/lines.h"
#include "tests/unit/unit.h"

/* Lines of every length from none to several blocks, with no newline after the last. */
static struct buffer random_text(uint64_t seed)
{
    struct buffer text = {0};
    while (text.length < 3000000) {
        uint64_t dice = next_random(&seed);
        size_t length =
            dice % 5000 == 0 ? dice / 5000 % 700000 : dice / 5000 % (dice % 3 ? 150 : 3);
        memset(buffer_reserve(&text, length), (int)('a' + dice % 26), length);
        text.length += length;
        buffer_putc(&text, '\n');
    }
    buffer_puts(&text, "end");
    return text;
}

static void find_ends(const void *context, void *scratch, struct span block)
{
    (void)context;
    find_line_ends(block, scratch);
}

static bool copy_lines(void *context, void *scratch, struct span block)
{
    const struct line_ends *ends = scratch;
    for (size_t i = 0, start = 0; i < ends->count; start = ends->items[i++] + 1) {
        assert_null(memchr(block.data + start, '\n', ends->items[i] - start));
        buffer_append(context, block.data + start, ends->items[i] - start);
        buffer_putc(context, '\n');
    }
    return true;
}

static void free_ends(void *scratch)
{
    free(((struct line_ends *)scratch)->items);
}

TEST(blocks_give_every_line_once_and_in_order)
{
    static const struct block_parser parser = {sizeof(struct line_ends), find_ends, copy_lines,
                                               free_ends};
    static const size_t pieces[] = {0, 977, 65536, 1 << 20};
    for (unsigned round = 0; round < 12; round++) {
        struct buffer text = random_text(round), copy = {0};
        struct source *source = source_from_memory("text", buffer_span(&text), pieces[round % 4]);
        struct lines *lines = lines_open(source);
        struct line line;
        for (unsigned i = 0; i < round % 2 * 3 && lines_next(lines, &line); i++)
            buffer_printf(&copy, "%.*s\n", SPAN_ARGS(line.text));
        lines_run_blocks(lines, &parser, &copy, 1 + round % 3 * 2);
        lines_close(lines);
        source_close(source);
        buffer_putc(&text, '\n');
        assert_int_equal(copy.length, text.length);
        assert_memory_equal(copy.data, text.data, text.length);
        buffer_free(&text);
        buffer_free(&copy);
    }
}

static void check_lines(struct span bytes, const char *wanted)
{
    for (size_t piece = 0; piece < 4; piece++) {
        struct source *source = source_from_memory("text", bytes, piece);
        struct lines *lines = lines_open(source);
        struct buffer seen = {0};
        for (struct line line; lines_next(lines, &line);)
            buffer_printf(&seen, "%.*s|", SPAN_ARGS(line.text));
        assert_string_equal(buffer_text(&seen), wanted);
        buffer_free(&seen);
        lines_close(lines);
        source_close(source);
    }
}

TEST(text_is_cleaned_on_the_way_in)
{
    check_lines(SPAN("\xef\xbb\xbf"
                     "a \r\n\r\r\nb\t"),
                "a||b\t|");
    check_lines(SPAN("a\rb\r"), "a|b|");
    check_lines(SPAN("1\u00a0 2\u00a0µs\u00a0\n\xc2"), "1  2 µs|\xc2|");
    check_lines(SPAN("one\u00a0name"), "one\u00a0name|");
    check_lines(SPAN("\033[1;31mred\033[0m\n\033]0;title\a$ \033(Bx\n"), "red|$ x|");
    check_lines(SPAN("\xff\xfe"
                     "a\0\n\0\xb5\0\x3d\xd8\x00\xde"),
                "a|µ\xf0\x9f\x98\x80|");
    check_lines(SPAN("\xfe\xff\0a\xd8\x3d\0b"), "a\xef\xbf\xbd"
                                                "b|");
    check_lines(SPAN("n\0o\0 \0m\0a\0r\0k\0\n\0"), "no mark|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_give_every_line_once_and_in_order),
        cmocka_unit_test(text_is_cleaned_on_the_way_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
