#include "symbols/symbol_table.h"

#include <string.h>

#include "symbols/demangle.h"

/* Real symbols nest once or twice; this bounds a look-up in a table where they all do. */
#define MAX_NESTING 16

void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
    if (symbol.end > symbol.start && symbol.name[0] && table->symbols.count < UINT32_MAX)
        *ARRAY_PUSH(&table->symbols) = symbol;
}

/* Aliases are ranked as perf ranks them, so that both tools print the same name. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return ORDER(a->start, b->start);
    if (a->open_ended != b->open_ended)
        return ORDER(a->open_ended, b->open_ended);
    if (a->preference != b->preference)
        return ORDER(b->preference, a->preference);
    size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");
    if (a_underscores != b_underscores)
        return ORDER(a_underscores, b_underscores);
    size_t a_length = strlen(a->name), b_length = strlen(b->name);
    if (a_length != b_length)
        return ORDER(b_length, a_length);
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : ORDER(b->end, a->end);
}

void symbol_table_sort(struct symbol_table *table)
{
    ARRAY_SORT(&table->symbols, compare_symbols);
    struct symbol *symbols = table->symbols.items;
    uint32_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        struct symbol symbol = symbols[i];
        if (kept && symbols[kept - 1].start == symbol.start)
            continue;
        if (kept && symbols[kept - 1].open_ended)
            symbols[kept - 1].end = MIN(symbols[kept - 1].end, symbol.start);
        uint32_t outer = kept;
        while (outer && symbols[outer - 1].end <= symbol.start)
            outer = symbols[outer - 1].enclosing;
        if (outer && symbol.open_ended)
            continue; /* a label inside a function */
        symbol.enclosing = outer;
        symbols[kept++] = symbol;
    }
    table->symbols.count = kept;
}

void symbol_table_free(struct symbol_table *table)
{
    for (size_t i = 0; i < table->symbols.count; i++)
        free(table->symbols.items[i].readable);
    free(table->symbols.items);
    *table = (struct symbol_table){0};
}

struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    struct symbol *symbols = table->symbols.items;
    size_t low = 0, high = table->symbols.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (int depth = 0; low && depth < MAX_NESTING; depth++, low = symbols[low - 1].enclosing)
        if (address < symbols[low - 1].end)
            return &symbols[low - 1];
    return NULL;
}

const char *symbol_readable_name(struct symbol *symbol)
{
    if (!symbol->readable) {
        /* A symbol version follows an '@'. In a JIT's names an '@' may mean anything. */
        size_t length = strcspn(symbol->name, strchr(symbol->name, ' ') ? "" : "@");
        char *bare = xstrndup(symbol->name, length ? length : strlen(symbol->name));
        struct buffer name = {0};
        demangle(&name, bare);
        buffer_puts(&name, strcmp(symbol->name + length, "@plt") == 0 ? "@plt" : "");
        symbol->readable = buffer_take(&name);
        free(bare);
    }
    return symbol->readable;
}
