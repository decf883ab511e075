/* Addresses to lines of source, from DWARF. Inlined code gives the line it was written on, not
 * the line that called it. */
#pragma once

#include "symbols/elf_file.h"

struct line_table;

/* NULL if the file has no usable DWARF. The file must outlive the table. */
struct line_table *line_table_open(const struct elf_file *file);
void line_table_close(struct line_table *table);

/* The line number, with the source file's full path in *path; 0 if it is unknown. */
int line_table_find(struct line_table *table, uint64_t address, struct buffer *path);
