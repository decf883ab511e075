/* Opens line tables on other threads while samples are still being read: inflating the C library's
 * debug file takes as long as reading a million of them. */
#pragma once

#include <pthread.h>

#include "symbols/object.h"

struct line_loader {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ARRAY(struct object *) requests;
    size_t taken;
    bool closed;
    void (*read)(void *context);
    void *context;
};

/* Calls `read`, and returns when it has ended and all the tables that it asked for are open. */
void line_loader_run(struct line_loader *loader, unsigned workers, void (*read)(void *context),
                     void *context);

/* From inside `read`, which must then leave the loaded object's files and lines alone. */
void line_loader_request(struct line_loader *loader, struct object *object);
