/* Symbols that come as text: the kernel's kallsyms, and the perf-PID.map of a JIT compiler.
 * Each function finds the listing, keeps it in the object, and adds to the object's tables. */
#pragma once

#include "symbols/object.h"

/* A symbol of a module is named "function\t[module]". */
void add_kernel_symbols(struct object *kernel, const struct search_paths *paths);
/* Only those of modules, moved to go with symbols that came from vmlinux. */
void add_kernel_module_symbols(struct object *kernel, const struct search_paths *paths);

void add_jit_symbols(struct object *object, const struct search_paths *paths);
