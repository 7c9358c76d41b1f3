/* One key's counters over time, in milliseconds.
 *
 * A slice holds the events of one sixtieth of the window, and has the time of the latest.
 * Only slices with events exist. They are kept for two windows, so that a late
 * event can complete any window that ends within the last one. */
#ifndef ALERT_WINDOW_H
#define ALERT_WINDOW_H

#include "measure.h"

enum {
    SLICES_A_WINDOW = 60,
    MOST_SLICES = 2 * SLICES_A_WINDOW + 2,
};

/* What all windows of a rule share. */
struct shape {
    int64_t length;
    int64_t step;
    size_t counter_count;
    size_t sum_count;  /* The others are peaks. */
    size_t slice_size; /* In bytes. */
};

struct slice {
    int64_t time;
    uint64_t counters[];
};

struct window {
    char *slices; /* By time. */
    uint16_t count;
    uint16_t room;
};

/* The slices in one window's length. Start with view_start(), and move it forward only. */
struct view {
    size_t first;
    size_t end;
    struct counters totals; /* Without peaks. */
};

struct shape window_shape(int64_t length, size_t counter_count, size_t peak_count);

static inline struct slice *window_slice(const struct window *window, const struct shape *shape,
                                         size_t index)
{
    return (struct slice *)(window->slices + index * shape->slice_size);
}

/* The index of the slice for `time`, or else of the first that is later. */
size_t window_find(const struct window *window, const struct shape *shape, int64_t time);

/* `time` is later than what window_drop_old() drops. */
void window_add(struct window *window, const struct shape *shape, int64_t time,
                const struct counters *sample);

/* False if no event is counted there. */
bool window_subtract(struct window *window, const struct shape *shape, int64_t time,
                     const struct counters *sample);

/* Drops what is two windows older than `latest`. */
void window_drop_old(struct window *window, const struct shape *shape, int64_t latest);

/* Replaces the slices from `index` on. */
void window_replace_end(struct window *window, const struct shape *shape, size_t index,
                        const void *slices, size_t count);

void view_start(struct view *view, const struct window *window, const struct shape *shape,
                int64_t end);
void view_move(struct view *view, const struct window *window, const struct shape *shape,
               int64_t end);
struct counters view_totals_with_peaks(const struct view *view, const struct window *window,
                                       const struct shape *shape);

#endif
