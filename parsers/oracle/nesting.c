#include "parsers/oracle/nesting.h"

/* LOB calls print no depth: time alone says what they contain, and what contains them. */
enum { LOB_DEPTH = DEPTH_LIMIT, WAIT_DEPTH };

/* From this height on, neighbours that one call is bound to claim together share an entry, so a
 * loop of millions of recursive calls takes no memory. */
#define MERGE_HEIGHT 64
#define SUM_LIMIT (INT64_C(1) << 61)

static void add(int64_t *sum, int64_t amount)
{
    *sum = MIN(*sum + amount, SUM_LIMIT);
}

static ALWAYS_INLINE void add_spent(struct spent *sum, const struct spent *more)
{
    add(&sum->waited, more->waited);
    add(&sum->elapsed, more->elapsed);
    add(&sum->usage.cpu, more->usage.cpu);
    add(&sum->usage.disk, more->usage.disk);
    add(&sum->usage.query, more->usage.query);
    add(&sum->usage.current, more->usage.current);
}

void nesting_add_wait(struct nesting *nesting, uint64_t cursor, int64_t tim, int64_t elapsed)
{
    if (nesting->count >= MERGE_HEIGHT) {
        struct unclaimed *top = &nesting->items[nesting->count - 1];
        if (top->depth == WAIT_DEPTH && top->cursor == cursor) {
            add(&top->spent.waited, elapsed);
            return;
        }
    }
    *ARRAY_PUSH(nesting) =
        (struct unclaimed){tim - elapsed / 2, cursor, WAIT_DEPTH, {.waited = elapsed}};
}

static void push_call(struct nesting *nesting, const struct unclaimed *call)
{
    size_t below = nesting->count;
    while (below > MERGE_HEIGHT && nesting->items[below - 1].depth > call->depth)
        below--;
    if (below <= MERGE_HEIGHT || nesting->items[below - 1].depth != call->depth) {
        *ARRAY_PUSH(nesting) = *call;
        return;
    }
    struct spent *sibling = &nesting->items[below - 1].spent;
    while (nesting->count > below)
        add_spent(sibling, &nesting->items[--nesting->count].spent);
    add_spent(sibling, &call->spent);
}

/* Deeper calls that seem to precede the call are its children all the same if its figures have
 * room for them, as tkprof has it: `e` can leave out time spent on writing the trace. */
static void claim_early_children(struct nesting *nesting, const struct record *call,
                                 struct spent *inside)
{
    struct spent all = *inside;
    size_t first_child = nesting->count;
    struct spent through_first_child = all;
    for (size_t i = nesting->count; i > 0 && nesting->items[i - 1].depth > call->depth; i--) {
        add_spent(&all, &nesting->items[i - 1].spent);
        if (nesting->items[i - 1].depth < LOB_DEPTH) {
            first_child = i - 1;
            through_first_child = all;
        }
    }
    all = through_first_child;
    if (all.elapsed + all.waited <= call->elapsed && all.usage.query <= call->usage.query) {
        *inside = all;
        nesting->count = first_child;
    }
}

struct spent nesting_add_call(struct nesting *nesting, const struct record *call)
{
    bool has_depth = call->depth != NO_NUMBER;
    int64_t start = call->tim - call->elapsed;
    struct spent inside = {0};
    while (nesting->count > 0) {
        const struct unclaimed *top = &nesting->items[nesting->count - 1];
        if (top->middle < start || top->depth <= call->depth ||
            (!has_depth && top->depth == LOB_DEPTH))
            break;
        add_spent(&inside, &top->spent);
        nesting->count--;
    }
    if (has_depth)
        claim_early_children(nesting, call, &inside);
    if (call->depth == 0)
        nesting_reset(nesting);
    else
        push_call(nesting, &(struct unclaimed){call->tim - call->elapsed / 2,
                                               call->cursor,
                                               has_depth ? call->depth : LOB_DEPTH,
                                               {call->elapsed, call->usage, 0}});
    return (struct spent){
        .elapsed = MAX(call->elapsed - inside.elapsed, 0),
        .usage.cpu = MAX(call->usage.cpu - inside.usage.cpu, 0),
        .usage.disk = MAX(call->usage.disk - inside.usage.disk, 0),
        .usage.query = MAX(call->usage.query - inside.usage.query, 0),
        .usage.current = MAX(call->usage.current - inside.usage.current, 0),
        .waited = MIN(inside.waited, call->elapsed),
    };
}
