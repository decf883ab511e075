/* C++ and Rust names, as their authors wrote them. */
#pragma once

#include "base/buffer.h"

/* Fills the empty buffer with the name less its parameters, or with `symbol` if it is not mangled.
 */
void demangle(struct buffer *name, const char *symbol);
