#include "analysis/classes.h"

/* Numbers the pairs (class, value) as they turn up. */
struct numbering {
    uint32_t *table; /* for few classes: by value * classes + class, the number plus 1 */
    size_t classes;
    struct map map;
    uint32_t count;
};

static uint32_t number_pair(struct numbering *numbering, uint32_t former, value_id value)
{
    if (numbering->table) {
        uint32_t *entry = &numbering->table[(size_t)value * numbering->classes + former];
        if (*entry == 0)
            *entry = ++numbering->count;
        return *entry - 1;
    }
    uint64_t *entry = map_insert(&numbering->map, (uint64_t)former << 32 | value);
    if (*entry == 0)
        *entry = ++numbering->count;
    return (uint32_t)*entry - 1;
}

static void split_by(struct classes *classes, const struct labels *labels, dimension dim)
{
    value_id *values = labels_get_all(labels, dim);
    struct numbering numbering = {.classes = classes->count};
    if (classes->count <= KIND_COUNT)
        numbering.table = xcalloc(labels->value_count * classes->count, sizeof *numbering.table);
    for (size_t set = 0; set < labels->set_count; set++)
        if (classes->of_set[set] != NO_GROUP)
            classes->of_set[set] = number_pair(&numbering, classes->of_set[set], values[set]);
    classes->count = numbering.count;
    free(numbering.table);
    map_free(&numbering.map);
    free(values);
}

struct classes classify_sets(const struct view *view, const dimension *dims, size_t dim_count,
                             bool by_kind)
{
    const struct labels *labels = view->labels;
    struct classes classes = {xreallocarray(NULL, labels->set_count, sizeof(uint32_t)), NULL, 0};
    uint32_t of_kind[KIND_COUNT] = {0};
    for (size_t set = 0; set < labels->set_count; set++) {
        uint32_t *number = &of_kind[by_kind ? labels->kinds[set] : 0];
        if (view->selected[set] && *number == 0)
            *number = (uint32_t)++classes.count;
        classes.of_set[set] = view->selected[set] ? *number - 1 : NO_GROUP;
    }
    for (size_t i = 0; i < dim_count; i++)
        split_by(&classes, labels, dims[i]);
    classes.examples = xcalloc(classes.count, sizeof *classes.examples);
    for (size_t set = 0; set < labels->set_count; set++)
        if (classes.of_set[set] != NO_GROUP)
            classes.examples[classes.of_set[set]] = (set_id)set;
    return classes;
}

void classes_free(struct classes *classes)
{
    free(classes->of_set);
    free(classes->examples);
    *classes = (struct classes){0};
}
