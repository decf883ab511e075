/* Statement text made fit for a report. */
#pragma once

#include "base/buffer.h"

/* Appends `sql` on one line, with each literal and password replaced by "?" and comments other
 * than hints left out. Text that is cut short inside a literal gives nothing of it away. */
void sql_redact(struct buffer *out, struct span sql);
