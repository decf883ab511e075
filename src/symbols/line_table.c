#include "symbols/line_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>

#include "base/pages.h"

#define HEADROOM ((size_t)448 << 10)

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
    bool visited;
};

/* Our own index of the units, because libdw's needs .debug_aranges, which clang omits. */
struct line_table {
    Dwarf *dwarf;
    ARRAY(struct unit_range) ranges;
};

static int compare_ranges(const void *left, const void *right)
{
    const struct unit_range *a = left, *b = right;
    if (a->start != b->start)
        return ORDER(a->start, b->start);
    if (a->end != b->end)
        return ORDER(a->end, b->end);
    /* Of units that claim one inline function, the linker kept the first one's copy. */
    return ORDER((uintptr_t)b->unit.addr, (uintptr_t)a->unit.addr);
}

/* Short of memory, libdw answers that there is no such line. Some small allocations it does not
 * check at all, and its line reader takes over 100 KB of stack. So we make sure of free address
 * space before it reads a unit, and ask errno after. */
static void ensure_headroom(void)
{
    pages_free(pages_alloc(HEADROOM), HEADROOM);
}

static void die_if_memory_ran_out(void)
{
    if (errno == ENOMEM)
        die_out_of_memory();
}

/* libdw's type for a handler wants the attribute, which _Noreturn is not. */
__attribute__((noreturn)) static void libdw_ran_out(void)
{
    die_out_of_memory();
}

static void index_units(struct line_table *table)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;;) {
        ensure_headroom();
        if (dwarf_get_units(table->dwarf, unit, &unit, NULL, NULL, &die, NULL) != 0)
            break;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; die.addr && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
            if (start > 1 && end > start) /* linkers move discarded code to 0 or 1 */
                *ARRAY_PUSH(&table->ranges) = (struct unit_range){start, end, die};
    }
    die_if_memory_ran_out();
    ARRAY_SORT(&table->ranges, compare_ranges);
}

struct line_table *line_table_open(const struct elf_file *file)
{
    if (!file->has_lines)
        return NULL;
    elf_file_keep_only_lines(file);
    errno = 0;
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    die_if_memory_ran_out();
    if (!dwarf)
        return NULL;
    dwarf_new_oom_handler(dwarf, libdw_ran_out);
    struct line_table *table = xcalloc(1, sizeof *table);
    table->dwarf = dwarf;
    index_units(table);
    return table;
}

void line_table_close(struct line_table *table)
{
    if (!table)
        return;
    dwarf_end(table->dwarf);
    free(table->ranges.items);
    free(table);
}

static Dwarf_Die *find_unit(struct line_table *table, uint64_t address)
{
    struct unit_range *ranges = table->ranges.items;
    size_t low = 0, high = table->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || address >= ranges[low - 1].end)
        return NULL;
    if (!ranges[low - 1].visited)
        ensure_headroom();
    ranges[low - 1].visited = true;
    return &ranges[low - 1].unit;
}

int line_table_find(struct line_table *table, uint64_t address, struct buffer *path)
{
    Dwarf_Die *unit = find_unit(table, address);
    errno = 0;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
    die_if_memory_ran_out();
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number;
    if (!file || dwarf_lineno(line, &number) != 0 || number <= 0)
        return 0;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    struct span rest = span_of(file);
    buffer_clear(path);
    if (folder && file[0] != '/' && !(span_eat(&rest, folder) && span_starts(rest, "/")))
        buffer_printf(path, "%s/", folder);
    buffer_puts(path, file);
    return number;
}
