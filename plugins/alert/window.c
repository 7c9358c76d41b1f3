#include "window.h"

struct shape window_shape(int64_t length, size_t counter_count, size_t peak_count)
{
    return (struct shape){length, (length + SLICES_A_WINDOW - 1) / SLICES_A_WINDOW, counter_count,
                          counter_count - peak_count,
                          sizeof(struct slice) + counter_count * sizeof(uint64_t)};
}

static void add_counters(uint64_t *to, const uint64_t *from, const struct shape *shape)
{
    for (size_t i = 0; i < shape->sum_count; i++)
        to[i] += from[i];
}

static void subtract_counters(uint64_t *to, const uint64_t *from, const struct shape *shape)
{
    for (size_t i = 0; i < shape->sum_count; i++)
        to[i] -= from[i];
}

static void raise_peaks(uint64_t *to, const uint64_t *from, const struct shape *shape)
{
    for (size_t i = shape->sum_count; i < shape->counter_count; i++)
        to[i] = MAX(to[i], from[i]);
}

static void doubt_peaks(uint64_t *to, const uint64_t *from, const struct shape *shape)
{
    for (size_t i = shape->sum_count; i < shape->counter_count; i++) {
        if (from[i] && to[i] == from[i])
            to[i]--;
    }
}

static int64_t start_of_slice(const struct shape *shape, int64_t time)
{
    return time - time % shape->step;
}

size_t window_find(const struct window *window, const struct shape *shape, int64_t time)
{
    int64_t start = start_of_slice(shape, time);
    size_t index = window->count;

    while (index > 0 && window_slice(window, shape, index - 1)->time >= start)
        index--;
    return index;
}

static bool has_slice(const struct window *window, const struct shape *shape, size_t index,
                      int64_t time)
{
    return index < window->count &&
           window_slice(window, shape, index)->time < start_of_slice(shape, time) + shape->step;
}

static void make_room(struct window *window, const struct shape *shape, size_t count)
{
    if (count <= window->room)
        return;
    window->room = (uint16_t)MAX(count, MIN(2 * window->room, MOST_SLICES));
    window->slices = g_realloc(window->slices, window->room * shape->slice_size);
}

void window_add(struct window *window, const struct shape *shape, int64_t time,
                const struct counters *sample)
{
    size_t index = window_find(window, shape, time);

    if (!has_slice(window, shape, index, time)) {
        make_room(window, shape, window->count + 1U);
        memmove(window_slice(window, shape, index + 1), window_slice(window, shape, index),
                (window->count - index) * shape->slice_size);
        memset(window_slice(window, shape, index), 0, shape->slice_size);
        window->count++;
    }
    struct slice *slice = window_slice(window, shape, index);

    slice->time = MAX(slice->time, time);
    add_counters(slice->counters, sample->at, shape);
    raise_peaks(slice->counters, sample->at, shape);
}

bool window_subtract(struct window *window, const struct shape *shape, int64_t time,
                     const struct counters *sample)
{
    size_t index = window_find(window, shape, time);

    if (!has_slice(window, shape, index, time))
        return false;
    struct slice *slice = window_slice(window, shape, index);

    if (slice->counters[COUNTER_EVENTS] == 0)
        return false;
    subtract_counters(slice->counters, sample->at, shape);
    doubt_peaks(slice->counters, sample->at, shape);
    /* So nothing stays behind if the event was never counted in this form. */
    if (slice->counters[COUNTER_EVENTS] == 0)
        memset(slice->counters, 0, shape->counter_count * sizeof *slice->counters);
    return true;
}

void window_drop_old(struct window *window, const struct shape *shape, int64_t latest)
{
    size_t old = 0;

    while (old < window->count &&
           window_slice(window, shape, old)->time <= latest - 2 * shape->length)
        old++;
    if (old > 0)
        window_replace_end(window, shape, 0, window_slice(window, shape, old), window->count - old);
}

void window_replace_end(struct window *window, const struct shape *shape, size_t index,
                        const void *slices, size_t count)
{
    make_room(window, shape, index + count);
    if (count > 0)
        memmove(window_slice(window, shape, index), slices, count * shape->slice_size);
    window->count = (uint16_t)(index + count);
}

void view_start(struct view *view, const struct window *window, const struct shape *shape,
                int64_t end)
{
    size_t index = window->count;

    memset(view->totals.at, 0, shape->counter_count * sizeof *view->totals.at);
    while (index > 0 && window_slice(window, shape, index - 1)->time > end)
        index--;
    view->end = index;
    for (; index > 0; index--) {
        const struct slice *slice = window_slice(window, shape, index - 1);

        if (slice->time <= end - shape->length)
            break;
        add_counters(view->totals.at, slice->counters, shape);
    }
    view->first = index;
}

void view_move(struct view *view, const struct window *window, const struct shape *shape,
               int64_t end)
{
    while (view->end < window->count && window_slice(window, shape, view->end)->time <= end)
        add_counters(view->totals.at, window_slice(window, shape, view->end++)->counters, shape);
    while (view->first < view->end &&
           window_slice(window, shape, view->first)->time <= end - shape->length)
        subtract_counters(view->totals.at, window_slice(window, shape, view->first++)->counters,
                          shape);
}

struct counters view_totals_with_peaks(const struct view *view, const struct window *window,
                                       const struct shape *shape)
{
    struct counters totals = view->totals;

    for (size_t i = view->first; i < view->end; i++)
        raise_peaks(totals.at, window_slice(window, shape, i)->counters, shape);
    return totals;
}
