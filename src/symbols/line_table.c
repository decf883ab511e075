#include "symbols/line_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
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

struct line_table *line_table_open(const struct elf_file *file)
{
    elf_file_keep_only_lines(file);
    Dwarf *dwarf = file->has_lines ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    struct line_table *table = xcalloc(1, sizeof *table);
    table->dwarf = dwarf;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; die.addr && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
            if (start > 1 && end > start) /* linkers move discarded code to 0 or 1 */
                *ARRAY_PUSH(&table->ranges) = (struct unit_range){start, end, die};
    }
    ARRAY_SORT(&table->ranges, compare_ranges);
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
    return low && address < ranges[low - 1].end ? &ranges[low - 1].unit : NULL;
}

int line_table_find(struct line_table *table, uint64_t address, struct buffer *path)
{
    Dwarf_Die *unit = find_unit(table, address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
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
