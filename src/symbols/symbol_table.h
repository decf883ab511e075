/* Names by address: the functions or the variables of one binary, kernel or JIT map.
 * Zero-initialise, add, sort once, then look up. Names are borrowed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

struct symbol {
    uint64_t start, end;
    const char *name;
    char *readable;      /* the demangled name, once asked for */
    uint32_t preference; /* of symbols that start together, the highest stays */
    uint32_t enclosing;  /* one more than the index of a symbol that holds this one, or 0 */
    bool open_ended;     /* its size is unknown: `end` is a limit, and the next symbol ends it */
};

struct symbol_table {
    ARRAY(struct symbol) symbols;
};

void symbol_table_add(struct symbol_table *table, struct symbol symbol);
void symbol_table_sort(struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);

/* The symbol that holds `address`, or NULL. */
struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* The name, demangled and without parameters, as perf shows it. The table owns it. */
const char *symbol_readable_name(struct symbol *symbol);

/* start + size, or the top of the address space. */
static inline uint64_t address_after(uint64_t start, uint64_t size)
{
    return size > UINT64_MAX - start ? UINT64_MAX : start + size;
}
