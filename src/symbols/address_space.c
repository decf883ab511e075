/* A treap ordered by start address, whose nodes are counted and copied on write. Functions that
 * return a tree take over the references that they are given. */
#include "symbols/address_space.h"

#include "base/alloc.h"
#include "base/map.h"

struct mapping_node {
    struct mapping mapping;
    struct mapping_node *left, *right;
    uint64_t priority;
    size_t references;
};

static struct mapping_node *retain(struct mapping_node *node)
{
    if (node)
        node->references++;
    return node;
}

static void release(struct mapping_node *node)
{
    if (!node || --node->references)
        return;
    release(node->left);
    release(node->right);
    free(node);
}

/* The node itself if nobody else has it, or else a copy. */
static struct mapping_node *own(struct mapping_node *node)
{
    if (node->references == 1)
        return node;
    node->references--;
    struct mapping_node *copy = xmalloc(sizeof *copy);
    *copy = (struct mapping_node){node->mapping, retain(node->left), retain(node->right),
                                  node->priority, 1};
    return copy;
}

/* Parts the mappings that start below `address` from the rest. */
static void split(struct mapping_node *node, uint64_t address, struct mapping_node **below,
                  struct mapping_node **rest)
{
    while (node) {
        node = own(node);
        if (node->mapping.start < address) {
            *below = node;
            below = &node->right;
            node = node->right;
        } else {
            *rest = node;
            rest = &node->left;
            node = node->left;
        }
    }
    *below = *rest = NULL;
}

static struct mapping_node *join(struct mapping_node *low, struct mapping_node *high)
{
    struct mapping_node *root, **link = &root;
    while (low && high) {
        if (low->priority > high->priority) {
            *link = low = own(low);
            link = &low->right;
            low = low->right;
        } else {
            *link = high = own(high);
            link = &high->left;
            high = high->left;
        }
    }
    *link = low ? low : high;
    return root;
}

/* Replaces the mappings that start within the range with `replacement`, if any. */
static void replace(struct address_space *space, uint64_t start, uint64_t end,
                    const struct mapping *replacement)
{
    struct mapping_node *below, *inside, *above, *node = NULL;
    split(space->root, start, &below, &above);
    split(above, end, &inside, &above);
    release(inside);
    if (replacement) {
        node = xmalloc(sizeof *node);
        uint64_t priority = hash_integer(hash_integer(++space->additions));
        *node = (struct mapping_node){*replacement, .priority = priority, .references = 1};
    }
    space->root = join(join(below, node), above);
}

/* Makes two of a mapping that straddles `address`. */
static void cut_at(struct address_space *space, uint64_t address)
{
    const struct mapping *found = address_space_find(space, address);
    if (!found || found->start == address)
        return;
    struct mapping head = *found, tail = *found;
    head.end = tail.start = address;
    tail.offset += address - head.start;
    replace(space, head.start, head.end, &head);
    replace(space, tail.start, tail.end, &tail);
}

static void overwrite(struct address_space *space, uint64_t start, uint64_t end,
                      const struct mapping *replacement)
{
    if (end <= start)
        return;
    cut_at(space, start);
    cut_at(space, end);
    replace(space, start, end, replacement);
}

void address_space_add(struct address_space *space, struct mapping mapping)
{
    overwrite(space, mapping.start, mapping.end, &mapping);
}

void address_space_remove(struct address_space *space, uint64_t start, uint64_t end)
{
    overwrite(space, start, end, NULL);
}

void address_space_copy(struct address_space *space, const struct address_space *other)
{
    struct address_space copy = {retain(other->root), other->additions};
    release(space->root);
    *space = copy;
}

void address_space_free(struct address_space *space)
{
    release(space->root);
    *space = (struct address_space){0};
}

struct neighbours address_space_around(const struct address_space *space, uint64_t address)
{
    struct neighbours found = {0};
    for (const struct mapping_node *node = space->root; node;) {
        if (node->mapping.start <= address) {
            found.below = &node->mapping;
            node = node->right;
        } else {
            found.above = &node->mapping;
            node = node->left;
        }
    }
    return found;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    const struct mapping *below = address_space_around(space, address).below;
    return below && address < below->end ? below : NULL;
}
