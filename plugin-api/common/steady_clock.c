#include "common/steady_clock.h"

#include "common/clock.h"

enum {
    LARGEST_DRIFT_MS = 600000,
    LONGEST_DOUBT_MS = 7 * 86400000,
};

int64_t steady_clock_step(struct steady_clock *clock, int64_t wall_ms, int64_t uptime_ms)
{
    /* After a reboot, this is the least that can have passed. */
    int64_t passed_ms = uptime_ms >= clock->uptime_ms ? uptime_ms - clock->uptime_ms : uptime_ms;
    int64_t expected_ms = clock->time_ms + passed_ms;
    int64_t doubted_ms = clock->doubted_ms > 0 ? clock->doubted_ms + passed_ms : 1;

    if (clock->time_ms == 0 || ABS(wall_ms - expected_ms) <= LARGEST_DRIFT_MS ||
        doubted_ms > LONGEST_DOUBT_MS)
        *clock = (struct steady_clock){wall_ms, uptime_ms};
    else
        *clock = (struct steady_clock){expected_ms, uptime_ms, doubted_ms};
    return MIN(wall_ms, clock->time_ms);
}

int64_t steady_clock_read(struct steady_clock *clock)
{
    struct timespec uptime;

    /* Unlike the monotonic clock, this one counts the time that the machine sleeps. */
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return steady_clock_step(clock, clock_wall_ms(),
                             uptime.tv_sec * 1000 + uptime.tv_nsec / NS_PER_MS);
}
