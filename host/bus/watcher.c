/* The watcher and its helpers. All state here is under bus_frames_lock.
 *
 * Before each handler a frame's owner stores `progress`, fences lightly and
 * loads `alert`. The watcher stores `alert`, fences heavily and loads `progress`.
 * So if `progress` is unchanged, the owner cannot announce another handler
 * without asking for the lock. That lets the watcher take the rest of an emit,
 * and lets it go to sleep knowing that the next emit will wake it. */
#include "watcher.h"

#include "run.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum {
    TICK_NS = 1000 * 1000,
    /* A sleep and the system call that ends it cost about as much as this many ticks. */
    QUIET_TICKS_BEFORE_SLEEP = 3,
};

static struct {
    size_t buses;
    bool started;
    bool asleep;
    pthread_t thread;
    pthread_cond_t woken;
} watcher = {.woken = PTHREAD_COND_INITIALIZER};

static uint32_t handlers_left(uint64_t progress)
{
    return (uint32_t)progress;
}

/* The thread gets no signal but its own faults, so the program's threads keep theirs. */
static bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigset_t before;

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);

    bool started = pthread_create(thread, NULL, run, argument) == 0;

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* What a helper is to do. The lists and the event live because `emitter` waits. */
struct handover {
    struct bus_frame *emitter;
    uint32_t handlers;
};

static void *helper_main(void *argument)
{
    struct handover handover = *(struct handover *)argument;
    struct bus_frame *emitter = handover.emitter;
    struct bus_lists lists = {emitter->typed, emitter->any};
    struct bus_frame frame;

    free(argument);
    pthread_setname_np(pthread_self(), "sb-bus-helper");
    bus_frame_init(&frame);
    frame.emitter = emitter;
    frame.typed = lists.typed;
    frame.any = lists.any;
    pthread_mutex_lock(&bus_frames_lock);
    bus_frame_link(&frame);
    pthread_mutex_unlock(&bus_frames_lock);

    bus_run_watched(&frame, lists, emitter->event, handover.handlers);

    pthread_mutex_lock(&bus_frames_lock);
    bus_frame_unlink(&frame);
    if (--emitter->helpers == 0)
        pthread_cond_signal(&emitter->helpers_done);
    pthread_mutex_unlock(&bus_frames_lock);
    return NULL;
}

/* If no thread can be had, the handlers stay with their owner until a later tick. */
static void frame_hand_over(struct bus_frame *frame)
{
    struct bus_frame *emitter = frame->emitter ? frame->emitter : frame;
    struct handover *handover = malloc(sizeof *handover);
    pthread_t helper;

    if (!handover)
        return;
    *handover = (struct handover){emitter, handlers_left(frame->seen)};
    if (!thread_start(&helper, helper_main, handover)) {
        free(handover);
        return;
    }
    pthread_detach(helper);
    frame->handed_over = handlers_left(frame->seen);
    emitter->helpers++;
}

/* Relieves the frames that have not moved since the last call. False if no
 * frame needed watching. */
static bool watcher_look(void)
{
    bool needed = false;

    for (struct bus_frame *frame = bus_frames; frame; frame = frame->next) {
        uint64_t progress = frame->progress;

        if (progress != frame->seen) {
            frame->seen = progress;
            needed = true;
        } else if (handlers_left(progress) > 0 && !frame->handed_over) {
            frame->alert = true;
            if (bus_fence_heavy() && frame->progress == progress)
                frame_hand_over(frame);
            needed = true;
        }
    }
    return needed;
}

static bool watcher_is_wanted(void)
{
    return watcher.started && pthread_equal(watcher.thread, pthread_self());
}

/* Returns at once if an emit has slipped in. */
static void watcher_sleep(void)
{
    for (struct bus_frame *frame = bus_frames; frame; frame = frame->next)
        frame->alert = true;
    bus_fence_heavy();
    for (struct bus_frame *frame = bus_frames; frame; frame = frame->next)
        if (frame->progress != frame->seen)
            return;
    watcher.asleep = true;
    while (watcher.asleep && watcher_is_wanted())
        pthread_cond_wait(&watcher.woken, &bus_frames_lock);
}

static void *watcher_main(void *unused)
{
    int quiet_ticks = 0;

    pthread_setname_np(pthread_self(), "sb-bus-watcher");
    pthread_mutex_lock(&bus_frames_lock);
    while (watcher_is_wanted()) {
        quiet_ticks = watcher_look() ? 0 : quiet_ticks + 1;
        if (quiet_ticks == QUIET_TICKS_BEFORE_SLEEP) {
            quiet_ticks = 0;
            watcher_sleep();
            continue;
        }
        pthread_mutex_unlock(&bus_frames_lock);
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
        pthread_mutex_lock(&bus_frames_lock);
    }
    pthread_mutex_unlock(&bus_frames_lock);
    return NULL;
}

static void watcher_wake(void)
{
    if (watcher.asleep)
        pthread_cond_broadcast(&watcher.woken);
    watcher.asleep = false;
}

bool bus_watcher_consult(struct bus_frame *frame)
{
    pthread_mutex_lock(&bus_frames_lock);

    uint32_t left = handlers_left(frame->progress);
    bool runs_here = left >= frame->handed_over;

    if (!runs_here) {
        frame->progress -= left;
        bus_frame_await_helpers(frame);
        frame->handed_over = 0;
    } else if (!frame->handed_over) {
        if (!watcher.started)
            watcher.started = thread_start(&watcher.thread, watcher_main, NULL);
        watcher_wake();
        frame->alert = !watcher.started;
    }
    pthread_mutex_unlock(&bus_frames_lock);
    return runs_here;
}

void bus_watcher_retain(void)
{
    pthread_mutex_lock(&bus_frames_lock);
    watcher.buses++;
    pthread_mutex_unlock(&bus_frames_lock);
}

void bus_watcher_release(void)
{
    pthread_mutex_lock(&bus_frames_lock);

    bool ends = --watcher.buses == 0 && watcher.started;
    pthread_t thread = watcher.thread;

    if (ends) {
        watcher.started = false;
        watcher_wake();
        for (struct bus_frame *frame = bus_frames; frame; frame = frame->next)
            frame->alert = true;
    }
    pthread_mutex_unlock(&bus_frames_lock);
    if (ends)
        pthread_join(thread, NULL);
}

void bus_watcher_after_fork(void)
{
    watcher.started = false;
    watcher.asleep = false;
    watcher.woken = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}
