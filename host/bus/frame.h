/* A frame is what other threads can see of one emit: the lists that it reads,
 * so that they are not freed, and how far it has come, so that the watcher can
 * tell when it is stuck. A thread keeps its frames for its next emits, on any
 * bus, and has as many as its emits have ever been nested deep. */
#ifndef BUS_FRAME_H
#define BUS_FRAME_H

#include "list.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    BUS_CACHE_LINE = 64,
};

struct bus_frame {
    /* Written by the owner without a lock. The three pointers stay after the
     * emit; once stale they may dangle, and are only ever compared. */
    _Alignas(BUS_CACHE_LINE) const struct bus_index *_Atomic index;
    const struct bus_list *_Atomic typed;
    const struct bus_list *_Atomic any;
    const sb_event *event;
    /* The high half counts emits; the low half, handlers not yet started. */
    _Atomic uint64_t progress;
    struct bus_frame *next_spare;

    /* Written under bus_frames_lock. */
    atomic_bool alert;    /* The owner must call bus_watcher_consult before a handler. */
    uint32_t handed_over; /* So many handlers, the last ones, went to a helper. */
    uint64_t seen;        /* `progress` when the watcher last looked. */
    const void *owner;
    struct bus_frame *next;
    struct bus_frame *emitter; /* In a helper's frame, the frame that waits for it. */
    size_t helpers;            /* Those still running for this frame. */
    pthread_cond_t helpers_done;
};

/* The frames of all threads. */
extern struct bus_frame *bus_frames;
extern pthread_mutex_t bus_frames_lock;

/* The calling thread's frames that are not in use. The model saves a call per emit. */
extern _Thread_local struct bus_frame *bus_spare_frames __attribute__((tls_model("initial-exec")));

/* Call once, before all else. Returns 0 or an errno value. */
int bus_frames_setup(void);

/* Forgets the threads that a fork left behind. The lock is held. */
void bus_frames_after_fork(void);

/* Adds a frame to bus_frames as the calling thread's, or removes it. The lock is held. */
void bus_frame_link(struct bus_frame *frame);
void bus_frame_unlink(struct bus_frame *frame);

void bus_frame_init(struct bus_frame *frame);

/* Returns when no helper runs for `frame`. The lock is held. */
void bus_frame_await_helpers(struct bus_frame *frame);

/* The slow halves of the two functions below. */
struct bus_frame *bus_frame_create(struct bus_frame *reserve);
void bus_frame_drop_reserve(struct bus_frame *reserve);

/* A frame for the calling thread. It is `reserve` only if memory runs out, so
 * that an emit cannot fail. */
static inline struct bus_frame *bus_frame_take(struct bus_frame *reserve)
{
    struct bus_frame *frame = bus_spare_frames;

    if (__builtin_expect(!frame, 0))
        return bus_frame_create(reserve);
    bus_spare_frames = frame->next_spare;
    return frame;
}

static inline void bus_frame_give_back(struct bus_frame *frame, struct bus_frame *reserve)
{
    if (__builtin_expect(frame == reserve, 0)) {
        bus_frame_drop_reserve(reserve);
        return;
    }
    frame->next_spare = bus_spare_frames;
    bus_spare_frames = frame;
}

#endif
