#include "tests/unit/unit.h"

#include "symbols/address_space.h"
#include "symbols/files.h"
#include "symbols/object.h"

#define SPACE_SIZE 200
#define SPACES 4

/* The plain way: what every single address maps to. */
struct model {
    struct object *object[SPACE_SIZE];
    uint64_t offset[SPACE_SIZE];
};

static void assert_matches(const struct address_space *space, const struct model *model)
{
    for (uint64_t address = 0; address < SPACE_SIZE; address++) {
        const struct mapping *found = address_space_find(space, address);
        assert_ptr_equal(found ? found->object : NULL, model->object[address]);
        if (found)
            assert_int_equal(found->offset + address - found->start, model->offset[address]);
    }
}

TEST(mappings_cut_each_other_and_copies_stay_apart)
{
    static struct object objects[8];
    static struct model models[SPACES];
    struct address_space spaces[SPACES] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 3000; step++) {
        size_t which = next_random(&seed) % SPACES, other = next_random(&seed) % SPACES;
        uint64_t start = next_random(&seed) % (SPACE_SIZE - 30), action = next_random(&seed) % 20;
        struct mapping mapping = {start, start + next_random(&seed) % 30, next_random(&seed) % 999,
                                  action < 4 ? NULL : &objects[action % 8]};
        if (action == 19) {
            address_space_copy(&spaces[which], &spaces[other]);
            models[which] = models[other];
            continue;
        }
        if (mapping.object)
            address_space_add(&spaces[which], mapping);
        else
            address_space_remove(&spaces[which], mapping.start, mapping.end);
        for (uint64_t address = start; address < mapping.end; address++) {
            models[which].object[address] = mapping.object;
            models[which].offset[address] = mapping.offset + address - start;
        }
        for (size_t i = 0; i < SPACES; i++)
            assert_matches(&spaces[i], &models[i]);
    }
    for (size_t i = 0; i < SPACES; i++)
        address_space_free(&spaces[i]);
}

TEST(many_mappings_in_order_leave_the_tree_shallow)
{
    struct address_space space = {0};
    for (uint64_t i = 0; i < 200000; i++)
        address_space_add(&space, (struct mapping){i * 16, i * 16 + 8, i});
    assert_int_equal(address_space_find(&space, 16 * 777 + 7)->offset, 777);
    assert_null(address_space_find(&space, 16 * 777 + 8));
    assert_int_equal(address_space_around(&space, 16 * 777 + 8).above->offset, 778);
    address_space_free(&space); /* recursive: a deep tree would overflow the stack */
}

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
    struct symbol *symbol = symbol_table_find(table, address);
    return symbol ? symbol_readable_name(symbol) : "";
}

TEST(symbols_nest_alias_and_end)
{
    const struct symbol symbols[] = {
        {100, 200, "__outer", .preference = 2},
        {100, 200, "outer", .preference = 2},
        {100, 200, "weak_outer", .preference = 0},
        {120, 130, "inner"},
        {150, 900, "label", .open_ended = true},
        {300, 900, "assembly", .open_ended = true},
        {400, 410, "_ZN4shop4Cart5totalEi"},
        {500, 510, "memcpy@@GLIBC_2.14"},
        {600, 610, "_Znwm@plt"},
    };
    struct symbol_table table = {0};
    for (size_t i = COUNT_OF(symbols); i-- > 0;)
        symbol_table_add(&table, symbols[i]);
    symbol_table_sort(&table);
    const struct {
        uint64_t address;
        const char *name;
    } cases[] = {
        {99, ""},       {100, "outer"},  {129, "inner"},           {130, "outer"},
        {160, "outer"}, {200, ""},       {399, "assembly"},        {400, "shop::Cart::total"},
        {410, ""},      {500, "memcpy"}, {600, "operator new@plt"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(name_at(&table, cases[i].address), cases[i].name);
    symbol_table_free(&table);
}

TEST(paths_are_normalised)
{
    const char *cases[][2] = {
        {"/a/./b//c.h", "/a/b/c.h"},     {"/a/b/../../../c.h", "/c.h"}, {"./a/../b/c.h", "b/c.h"},
        {"../a/../../c.h", "../../c.h"}, {"/a/../c.h", "/c.h"},         {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = normalise_path(cases[i][0]);
        assert_string_equal(path, cases[i][1]);
        free(path);
    }
}

TEST(a_padded_build_id_equals_the_short_one)
{
    struct build_id exact = build_id_from(SPAN("\x01\xab")), other = build_id_from(SPAN("\x01"));
    struct build_id padded = build_id_from(SPAN("\x01\xab\0\0\0\0"));
    assert_true(build_id_equal(&exact, &padded));
    assert_false(build_id_equal(&exact, &other));
    assert_string_equal(build_id_text(&exact).text, "01ab");
    assert_int_equal(build_id_from(SPAN("\0\0\0")).length, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_cut_each_other_and_copies_stay_apart),
        cmocka_unit_test(many_mappings_in_order_leave_the_tree_shallow),
        cmocka_unit_test(symbols_nest_alias_and_end),
        cmocka_unit_test(paths_are_normalised),
        cmocka_unit_test(a_padded_build_id_equals_the_short_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
