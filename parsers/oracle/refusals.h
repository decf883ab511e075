/* Oracle files that hold nothing to read. */
#pragma once

#include "parsers/format.h"

/* Before any row is added: an error for a file given alone, a note for one among others. Returns
 * what a format's `read` should. */
bool oracle_decline(struct reader *reader, const char *message);
