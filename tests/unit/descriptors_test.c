/* Descriptor tables that share their nodes must behave as plain arrays that are copied whole. */
#include "parsers/strace/descriptors.h"
#include "unit.h"

#define TABLES 5
#define NUMBERS 80

struct model {
    struct descriptors *table;
    struct descriptor items[NUMBERS];
};

/* Neighbours across the edges of nodes, at every height. */
static int64_t number_of(size_t index)
{
    static const int64_t starts[] = {0, 10, 20, 250, 4090, 65530, 1048570, INT32_MAX - 9};
    return starts[index / 10] + (int64_t)(index % 10);
}

static void sweep_both(struct model *model, size_t first, size_t last, enum sweep sweep)
{
    descriptors_sweep(model->table, number_of(first), number_of(last), sweep);
    for (size_t i = first; i <= last; i++) {
        struct descriptor *item = &model->items[i];
        if (sweep == MARK_CLOSE_ON_EXEC)
            item->close_on_exec = true;
        else if (sweep == CLOSE_ALL || item->close_on_exec)
            *item = (struct descriptor){0};
    }
}

static void take_step(struct model *models, uint64_t *seed, size_t reach)
{
    struct model *model = &models[next_random(seed) % TABLES];
    size_t index = next_random(seed) % reach, choice = next_random(seed) % 20;
    if (choice == 0) {
        struct descriptors *old = model->table;
        *model = models[next_random(seed) % TABLES];
        model->table = descriptors_copy(model->table);
        descriptors_release(old);
    } else if (choice == 1) {
        sweep_both(model, index, index + next_random(seed) % (NUMBERS - index),
                   (enum sweep)(next_random(seed) % 3));
    } else {
        value_id label = choice < 7 ? NO_VALUE : (value_id)(next_random(seed) % 1000 + 1);
        model->items[index] = (struct descriptor){label, label % 2, label != NO_VALUE};
        descriptors_set(model->table, number_of(index), model->items[index]);
    }
}

static void assert_agrees(const struct model *model)
{
    for (size_t i = 0; i < NUMBERS; i++) {
        struct descriptor got = descriptors_get(model->table, number_of(i));
        assert_int_equal(got.label, model->items[i].label);
        if (got.label != NO_VALUE)
            assert_int_equal(got.close_on_exec, model->items[i].close_on_exec);
    }
    assert_int_equal(descriptors_get(model->table, -1).label, NO_VALUE);
    assert_int_equal(descriptors_get(model->table, INT64_C(1) << 32).label, NO_VALUE);
}

TEST(copies_are_independent)
{
    for (size_t reach = 5; reach <= NUMBERS; reach += 5) {
        uint64_t seed = reach;
        struct model models[TABLES] = {0};
        for (size_t i = 0; i < TABLES; i++)
            models[i].table = descriptors_new();
        for (size_t step = 0; step < 2000; step++) {
            take_step(models, &seed, reach);
            for (size_t i = 0; i < TABLES; i++)
                assert_agrees(&models[i]);
        }
        for (size_t i = 0; i < TABLES; i++)
            descriptors_release(models[i].table);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_are_independent)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
