#include "input/feed.h"

#include "base/alloc.h"

#define READ_AHEAD ((size_t)64 << 10)

struct feed *feed_stack(struct feed *below, size_t (*fill)(struct feed *, char *, size_t))
{
    struct feed *feed = xmalloc(sizeof *feed);
    *feed =
        (struct feed){.fill = fill, .below = below, .name = below->name, .problem = below->problem};
    return feed;
}

void feed_free(struct feed *feed)
{
    while (feed) {
        struct feed *below = feed->below;
        if (feed->release)
            feed->release(feed);
        buffer_free(&feed->held);
        free(feed);
        feed = below;
    }
}

static size_t fill(struct feed *feed, char *into, size_t size)
{
    size_t got = feed->ended ? 0 : feed->fill(feed, into, size);
    feed->ended = got == 0;
    return got;
}

size_t feed_read(struct feed *feed, char *into, size_t size)
{
    size_t held = MIN(feed->held.length - feed->taken, size);
    if (held == 0)
        return size ? fill(feed, into, size) : 0;
    memcpy(into, feed->held.data + feed->taken, held);
    feed->taken += held;
    return held;
}

struct span feed_peek(struct feed *feed, size_t size)
{
    struct buffer *held = &feed->held;
    if (held->length - feed->taken < size && feed->taken > 0) {
        held->length -= feed->taken;
        memmove(held->data, held->data + feed->taken, held->length);
        feed->taken = 0;
    }
    while (held->length - feed->taken < size && !feed->ended) {
        /* In steps, so that a huge request on a short stream allocates little. */
        size_t step = MAX(READ_AHEAD, MIN(size - held->length, held->length));
        held->length += fill(feed, buffer_reserve(held, step), step);
    }
    return span_skip(buffer_span(held), feed->taken);
}

void feed_skip(struct feed *feed, size_t size)
{
    feed->taken += size;
}
