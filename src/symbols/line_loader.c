#include "symbols/line_loader.h"

#include "base/parallel.h"

void line_loader_request(struct line_loader *loader, struct object *object)
{
    if (object->lines_requested)
        return;
    object->lines_requested = true;
    pthread_mutex_lock(&loader->lock);
    *ARRAY_PUSH(&loader->requests) = object;
    pthread_cond_signal(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
}

/* NULL once there will be no more. */
static struct object *take_request(struct line_loader *loader)
{
    pthread_mutex_lock(&loader->lock);
    while (loader->taken == loader->requests.count && !loader->closed)
        pthread_cond_wait(&loader->changed, &loader->lock);
    struct object *object =
        loader->taken < loader->requests.count ? loader->requests.items[loader->taken++] : NULL;
    pthread_mutex_unlock(&loader->lock);
    return object;
}

static void work(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct line_loader *loader = context;
    if (index == 0) {
        loader->read(loader->context);
        pthread_mutex_lock(&loader->lock);
        loader->closed = true;
        pthread_cond_broadcast(&loader->changed);
        pthread_mutex_unlock(&loader->lock);
    }
    for (struct object *object; (object = take_request(loader));)
        object_load_lines(object);
}

void line_loader_run(struct line_loader *loader, unsigned workers, void (*read)(void *context),
                     void *context)
{
    *loader = (struct line_loader){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                   .read = read, .context = context};
    parallel_for(MAX(workers, 1), MAX(workers, 1), work, loader);
    free(loader->requests.items);
}
