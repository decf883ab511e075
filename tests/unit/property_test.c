/* What must hold for every fixture, whatever its format. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/exercise.h"
#include "tests/unit/unit.h"

#define PREFIXES 40

typedef void check_function(const char *path, struct span bytes);

static struct buffer read_file(const char *path)
{
    struct buffer bytes = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    for (size_t got; (got = fread(buffer_reserve(&bytes, 65536), 1, 65536, file)) > 0;)
        bytes.length += got;
    fclose(file);
    return bytes;
}

/* `pattern` is relative to the fixtures. Returns how many files it matched. */
static size_t for_each_file(const char *pattern, check_function *check)
{
    struct buffer full = {0};
    glob_t found = {0};
    size_t count = 0;
    assert_non_null(getenv("FIXTURES"));
    buffer_printf(&full, "%s/%s", getenv("FIXTURES"), pattern);
    glob(full.data, GLOB_MARK | GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (span_ends(span_of(found.gl_pathv[i]), "/"))
            continue;
        struct buffer bytes = read_file(found.gl_pathv[i]);
        check(found.gl_pathv[i], buffer_span(&bytes));
        buffer_free(&bytes);
        count++;
    }
    globfree(&found);
    buffer_free(&full);
    return count;
}

static void check_report_or_clear_error(struct span bytes, struct trial trial)
{
    struct buffer out = {0};
    if (exercise(&out, bytes, trial))
        assert_true(span_starts(buffer_span(&out), "{\"schema\": 1"));
    else if (!span_starts(buffer_span(&out), trial.name) || !span_find(buffer_span(&out), "; "))
        fail_msg("%zu bytes: the error lacks the file or a cure: %s", bytes.length,
                 buffer_text(&out));
    buffer_free(&out);
}

static void check_prefixes(const char *path, struct span bytes)
{
    uint64_t seed = bytes.length;
    for (size_t i = 0; i < PREFIXES; i++) {
        /* Most are short, since headers are where parsers differ. */
        size_t reach = (bytes.length >> i % 8) + 1;
        check_report_or_clear_error(span_head(bytes, next_random(&seed) % reach),
                                    (struct trial){path_base(path), NULL, 0, 1, false});
    }
}

TEST(any_prefix_gives_a_report_or_a_clear_error)
{
    assert_true(for_each_file("*/{*,*/*}", check_prefixes) > 30);
}

static void check_pieces(const char *path, struct span bytes)
{
    static const size_t pieces[] = {1, 7, 100, 4096};
    struct buffer whole = {0};
    exercise(&whole, bytes, (struct trial){path_base(path), NULL, 0, 1, false});
    for (unsigned i = 0; i < COUNT_OF(pieces); i++) {
        struct buffer out = {0};
        exercise(&out, bytes, (struct trial){path_base(path), NULL, pieces[i], i + 1, false});
        if (!span_equal(buffer_span(&out), buffer_span(&whole)))
            fail_msg("%s reads differently in pieces of %zu", path, pieces[i]);
        buffer_free(&out);
    }
    buffer_free(&whole);
}

TEST(pieces_and_threads_change_nothing)
{
    assert_true(for_each_file("*/{*,*/*}", check_pieces) > 30);
}

/* Its folder is named for the format that it was found in. */
static void replay(const char *path, struct span bytes)
{
    char *folder = span_copy(span_between(path, path_base(path) - 1));
    const char *format = strcmp(path_base(folder), "any") == 0 ? NULL : path_base(folder);
    struct trial trial = take_trial(&bytes, format);
    trial.draw = true;
    const char *fault = find_fault(bytes, trial);
    if (fault)
        fail_msg("%s: %s", path, fault);
    free(folder);
}

TEST(inputs_that_fuzzing_found_are_harmless)
{
    assert_true(for_each_file("../tests/fuzz/found/*/*", replay) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_prefix_gives_a_report_or_a_clear_error),
        cmocka_unit_test(pieces_and_threads_change_nothing),
        cmocka_unit_test(inputs_that_fuzzing_found_are_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
