/* What is known of Oracle's wait events by name. */
#pragma once

#include "base/span.h"

/* Whether the event is of Oracle's wait class Idle, for files that give no class. */
bool event_is_idle(struct span name);

/* The one well-known event whose name starts so, or else `clipped` itself. */
struct span event_complete(struct span clipped);
