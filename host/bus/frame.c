/* Keeps the list of all frames, through the start and exit of threads and fork. */
#include "frame.h"

#include <stdlib.h>

struct bus_frame *bus_frames;
pthread_mutex_t bus_frames_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local struct bus_frame *bus_spare_frames __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;

static void *thread_identity(void)
{
    return &bus_spare_frames;
}

void bus_frame_init(struct bus_frame *frame)
{
    /* Alert, because the watcher may be asleep. */
    *frame = (struct bus_frame){.alert = true, .helpers_done = PTHREAD_COND_INITIALIZER};
}

void bus_frame_link(struct bus_frame *frame)
{
    frame->owner = thread_identity();
    frame->next = bus_frames;
    bus_frames = frame;
}

void bus_frame_unlink(struct bus_frame *frame)
{
    struct bus_frame **link = &bus_frames;

    while (*link != frame)
        link = &(*link)->next;
    *link = frame->next;
}

void bus_frame_await_helpers(struct bus_frame *frame)
{
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (frame->helpers > 0)
        pthread_cond_wait(&frame->helpers_done, &bus_frames_lock);
    pthread_setcancelstate(cancel_state, NULL);
}

struct bus_frame *bus_frame_create(struct bus_frame *reserve)
{
    bool freed_at_exit = pthread_setspecific(exit_key, thread_identity()) == 0;
    struct bus_frame *frame = freed_at_exit ? aligned_alloc(BUS_CACHE_LINE, sizeof *frame) : NULL;

    if (!frame)
        frame = reserve;
    bus_frame_init(frame);
    pthread_mutex_lock(&bus_frames_lock);
    bus_frame_link(frame);
    pthread_mutex_unlock(&bus_frames_lock);
    return frame;
}

void bus_frame_drop_reserve(struct bus_frame *reserve)
{
    pthread_mutex_lock(&bus_frames_lock);
    bus_frame_unlink(reserve);
    pthread_mutex_unlock(&bus_frames_lock);
}

static void thread_exits(void *identity)
{
    pthread_mutex_lock(&bus_frames_lock);
    while (bus_spare_frames) {
        struct bus_frame *frame = bus_spare_frames;

        bus_spare_frames = frame->next_spare;
        bus_frame_unlink(frame);
        free(frame);
    }
    pthread_mutex_unlock(&bus_frames_lock);
}

int bus_frames_setup(void)
{
    return pthread_key_create(&exit_key, thread_exits);
}

void bus_frames_after_fork(void)
{
    for (struct bus_frame **link = &bus_frames; *link;) {
        struct bus_frame *frame = *link;

        frame->helpers = 0;
        frame->helpers_done = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
        frame->alert = true;
        /* Not freed: if a helper forked, it still points at its emitter's frame. */
        if (frame->owner != thread_identity())
            *link = frame->next;
        else
            link = &frame->next;
    }
}
