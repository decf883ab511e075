/* Work spread over threads. If a thread cannot be started the others do its share. */
#pragma once

#include <stddef.h>

#define MAX_WORKERS 8

/* The processors that this process may use, from 1 to MAX_WORKERS. */
unsigned parallel_default_workers(void);

/* Calls task(context, index, worker) once for each index below `count`, handing indexes out in
 * rising order, and returns when all are done. `worker` is below `workers`, and no two running
 * calls share one. */
void parallel_for(unsigned workers, size_t count,
                  void (*task)(void *context, size_t index, unsigned worker), void *context);
