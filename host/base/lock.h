#ifndef HOST_BASE_LOCK_H
#define HOST_BASE_LOCK_H

#include "base/error.h"
#include "common/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

static inline void lock_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` until the end of the scope. */
#define LOCKED(mutex)                                                                              \
    __attribute__((cleanup(lock_release), unused)) pthread_mutex_t *held_lock =                    \
        (pthread_mutex_lock(mutex), (mutex))

/* Waits for `changed`. False once the deadline, in clock_ms() time, has passed. */
static inline bool lock_wait(pthread_cond_t *changed, pthread_mutex_t *mutex, int64_t deadline_ms)
{
    struct timespec deadline = clock_timespec(deadline_ms);

    return pthread_cond_clockwait(changed, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

static inline bool thread_try_start(pthread_t *thread, void *(*run)(void *), void *data,
                                    GError **error)
{
    errno = pthread_create(thread, NULL, run, data);
    return errno == 0 || error_set_errno(error, "cannot start a thread");
}

#endif
