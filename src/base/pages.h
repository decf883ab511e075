/* Zeroed memory by the megabyte, for rows, pictures and tables. It comes straight from the
 * kernel, in huge pages where there are any: through malloc, faulting it in and clearing it takes a
 * third of the time of a small report. Exits on exhaustion, as alloc.h does. */
#pragma once

#include <stddef.h>

#include "base/attributes.h"

void *pages_alloc(size_t size) NEVER_NULL;
/* `size` is as it was asked for. NULL is allowed. */
void pages_free(void *pages, size_t size);
