#include "unit.h"

#include "analysis/attribution.h"

struct load {
    const char *file, *pid;
    int calls;
    int64_t latency;
};

struct outcome {
    char sentence[128]; /* "" if nothing was named */
    struct attribution attribution;
};

static struct store *store_of(const struct load *loads)
{
    struct store *store = store_new();
    struct input *input = store_begin_input(store, "run", "test");
    for (; loads->file; loads++) {
        set_id set = labels_add(&store->labels, input->labels, DIM_PID, span_of(loads->pid));
        set = labels_add(&store->labels, set, DIM_FILE, span_of(loads->file));
        for (int call = 0; call < loads->calls; call++)
            store_add_event(store, set, 0, loads->latency);
    }
    struct problem problem = {0};
    assert_true(store_finish(store, &problem));
    return store;
}

static struct outcome attribute(const struct load *before, const struct load *after,
                                enum added added)
{
    struct store *stores[] = {store_of(before), store_of(after)};
    struct view *base = view_new(stores[0], 1), *candidate = view_new(stores[1], 1);
    struct outcome outcome = {0};
    struct buffer text = {0};
    if (attribute_regression(base, candidate, added, &outcome.attribution))
        attribution_describe(&text, candidate, added, &outcome.attribution);
    strncpy(outcome.sentence, buffer_text(&text), sizeof outcome.sentence - 1);
    buffer_free(&text);
    view_free(base);
    view_free(candidate);
    store_free(stores[0]);
    store_free(stores[1]);
    return outcome;
}

#define LOADS(...) ((const struct load[]){__VA_ARGS__, {0}})
#define BASELINE LOADS({"/a", "1", 100, 10}, {"/b", "1", 100, 10}, {"/c", "1", 100, 10})

TEST(one_slower_file_is_named_with_its_share)
{
    struct outcome outcome =
        attribute(BASELINE, LOADS({"/c", "2", 100, 11}, {"/b", "2", 100, 19}, {"/a", "2", 100, 10}),
                  ADDED_TIME);
    assert_string_equal(outcome.sentence, "90% of the added time is on /b");
}

TEST(a_longer_run_adds_no_time_by_itself)
{
    const struct load *after =
        LOADS({"/a", "2", 9000, 10}, {"/b", "2", 100, 50}, {"/c", "2", 100, 10});
    assert_string_equal(attribute(BASELINE, after, ADDED_TIME).sentence,
                        "100% of the added time is on /b");
    assert_string_equal(attribute(BASELINE, after, ADDED_CALLS).sentence,
                        "100% of the added calls are on /a");
}

TEST(a_general_slowdown_is_not_laid_on_the_busiest_file)
{
    const struct load *before = LOADS({"/a", "1", 900, 10}, {"/b", "1", 100, 10});
    const struct load *after = LOADS({"/a", "2", 900, 30}, {"/b", "2", 100, 30});
    assert_string_equal(attribute(before, after, ADDED_TIME).sentence, "");
}

TEST(a_new_file_is_named_but_a_renamed_one_is_not)
{
    const struct load *before = LOADS({"/tmp/x1", "1", 100, 10});
    assert_string_equal(attribute(before, LOADS({"/tmp/x2", "2", 300, 10}), ADDED_CALLS).sentence,
                        "");
    assert_string_equal(
        attribute(before, LOADS({"/tmp/x1", "2", 100, 10}, {"/new", "2", 200, 10}), ADDED_CALLS)
            .sentence,
        "100% of the added calls are on /new");
}

TEST(a_process_id_is_never_named)
{
    const struct load *before = LOADS({"/a", "1", 100, 10}, {"/a", "2", 100, 10});
    const struct load *after = LOADS({"/a", "1", 100, 10}, {"/a", "2", 100, 90});
    assert_string_equal(attribute(before, after, ADDED_TIME).sentence, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_slower_file_is_named_with_its_share),
        cmocka_unit_test(a_longer_run_adds_no_time_by_itself),
        cmocka_unit_test(a_general_slowdown_is_not_laid_on_the_busiest_file),
        cmocka_unit_test(a_new_file_is_named_but_a_renamed_one_is_not),
        cmocka_unit_test(a_process_id_is_never_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
