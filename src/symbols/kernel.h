/* The symbols of the kernel and its modules, from vmlinux or a copy of /proc/kallsyms. Symbols that
 * are of another build, or cannot be placed, are left out. The tables are left unsorted. */
#pragma once

#include "symbols/object.h"

void kernel_load(struct object *kernel, const struct search_paths *paths);
/* `kernel` is loaded, and must outlive the module's symbols. They are offsets in the module. */
void kernel_load_module(struct object *module, struct object *kernel);
