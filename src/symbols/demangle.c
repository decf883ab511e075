/* Kept apart, because libiberty declares allocators with the same names as ours. */
#include "symbols/demangle.h"

#include "config.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

static void append_piece(const char *piece, size_t length, void *name)
{
    buffer_append(name, piece, length);
}

/* The callback forms, because the others bring in libiberty's own xmalloc. Rust goes first: its
 * older names are valid C++ too. */
void demangle(struct buffer *name, const char *symbol)
{
    if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append_piece, name))
        return;
    buffer_clear(name);
    if (symbol[0] == '_' && symbol[1] == 'Z' &&
        cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append_piece, name))
        return;
    buffer_clear(name);
    buffer_puts(name, symbol);
}
