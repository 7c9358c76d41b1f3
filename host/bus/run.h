/* Calls the handlers of one emit, on the emitting thread or on a helper. */
#ifndef BUS_RUN_H
#define BUS_RUN_H

#include "report.h"
#include "table.h"
#include "watcher.h"

static inline const struct bus_handler *bus_lists_at(struct bus_lists lists, size_t position)
{
    size_t typed = lists.typed->count;

    return position < typed ? &lists.typed->at[position] : &lists.any->at[position - typed];
}

static inline size_t bus_lists_count(struct bus_lists lists)
{
    return lists.typed->count + lists.any->count;
}

static inline void bus_run_one(struct bus_handler handler, const sb_event *event)
{
    sb_status status = handler.call(event, handler.user);

    if (__builtin_expect(status != SB_OK, 0))
        bus_report_failure(event, handler.call, status);
}

static inline void bus_run_serially(struct bus_lists lists, const sb_event *event)
{
    for (size_t i = 0, count = bus_lists_count(lists); i < count; i++)
        bus_run_one(*bus_lists_at(lists, i), event);
}

/* Runs the last `left` handlers of the lists that `frame` holds, telling the
 * watcher of each so that it can hand the rest to a helper. */
static inline void bus_run_watched(struct bus_frame *frame, struct bus_lists lists,
                                   const sb_event *event, size_t left)
{
    uint64_t last = atomic_load_explicit(&frame->progress, memory_order_relaxed);
    uint64_t progress = (last | UINT32_MAX) + 1 + left;

    frame->event = event;
    for (size_t count = bus_lists_count(lists), i = count - left; i < count; i++) {
        atomic_store_explicit(&frame->progress, --progress, memory_order_release);
        bus_fence_light();
        if (__builtin_expect(atomic_load_explicit(&frame->alert, memory_order_relaxed), 0) &&
            !bus_watcher_consult(frame))
            return;
        bus_run_one(*bus_lists_at(lists, i), event);
    }
}

#endif
