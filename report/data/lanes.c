#include "report/data/lanes.h"

static bool place_in_first(struct lanes *lanes, int64_t start, int64_t end, bool is_call)
{
    size_t *open = &lanes->open_calls.count;
    while (*open > 0 && lanes->open_calls.items[*open - 1] <= start)
        --*open;
    if ((lanes->used && start < lanes->first_busy_until) ||
        (*open > 0 && end > lanes->open_calls.items[*open - 1]))
        return false;
    if (is_call)
        *ARRAY_PUSH(&lanes->open_calls) = end;
    lanes->first_busy_until = is_call ? start : end;
    lanes->used = true;
    return true;
}

static void sift_down(struct busy_lane *heap, size_t count, struct busy_lane lane)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1].until < heap[child].until;
        if (heap[child].until >= lane.until)
            break;
        heap[at] = heap[child];
    }
    heap[at] = lane;
}

static void sift_up(struct busy_lane *heap, size_t at, struct busy_lane lane)
{
    for (; at > 0 && heap[(at - 1) / 2].until > lane.until; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = lane;
}

size_t lanes_place(struct lanes *lanes, int64_t start, int64_t end, bool is_call)
{
    if (place_in_first(lanes, start, end, is_call))
        return 0;
    struct busy_lane lane = {end, lanes->extra.count + 1};
    if (lanes->extra.count > 0 && lanes->extra.items[0].until <= start) {
        lane.lane = lanes->extra.items[0].lane;
        sift_down(lanes->extra.items, lanes->extra.count, lane);
    } else {
        *ARRAY_PUSH(&lanes->extra) = lane;
        sift_up(lanes->extra.items, lanes->extra.count - 1, lane);
    }
    return lane.lane;
}

void lanes_free(struct lanes *lanes)
{
    free(lanes->open_calls.items);
    free(lanes->extra.items);
}
