/* The one clock: all code asks here what time it is. */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <glib.h>
#include <stdint.h>
#include <time.h>

enum {
    NS_PER_MS = 1000000,
    NS_PER_SECOND = 1000000000
};

static const int64_t CLOCK_NEVER = INT64_MAX;

/* For deadlines and durations: never jumps, and is the same in every process. */
static inline int64_t clock_us(void)
{
    return g_get_monotonic_time();
}

static inline int64_t clock_ms(void)
{
    return clock_us() / 1000;
}

/* clock_ms(), up to a kernel tick behind, and cheap enough to read for each event. */
static inline int64_t clock_coarse_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
}

/* For ages: the seconds since the machine started, sleep included. Nobody can set it. */
static inline int64_t clock_uptime_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec;
}

/* Nanoseconds since 1970. */
static inline int64_t clock_wall_ns(void)
{
    return g_get_real_time() * 1000;
}

static inline int64_t clock_wall_ms(void)
{
    return clock_wall_ns() / NS_PER_MS;
}

/* Cheap enough to read for each event. */
static inline int64_t clock_wall_seconds(void)
{
    return time(NULL);
}

static inline struct timespec clock_timespec(int64_t ms)
{
    return (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * NS_PER_MS};
}

/* The time left, as a timeout for poll(). */
static inline int clock_until(int64_t deadline_ms)
{
    int64_t left = deadline_ms - clock_ms();

    return (int)CLAMP(left, 0, INT32_MAX);
}

#endif
