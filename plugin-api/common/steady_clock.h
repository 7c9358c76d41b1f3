/* The time of day for decisions that cannot be undone, such as removing what is old.
 *
 * It never runs ahead of the wall clock, and follows a jump of that clock only after
 * the jump has lasted a week. The time that the machine was off counts as a jump.
 */
#ifndef COMMON_STEADY_CLOCK_H
#define COMMON_STEADY_CLOCK_H

#include <stdint.h>

/* Starts zeroed, and then believes the wall clock. Store it now and then, so that it
 * also sees a jump between two processes. */
struct steady_clock {
    int64_t time_ms;    /* What it believed at its last reading, */
    int64_t uptime_ms;  /* and when that was, since the machine's start. */
    int64_t doubted_ms; /* For how long the wall clock has disagreed. */
};

/* Milliseconds since 1970. */
int64_t steady_clock_read(struct steady_clock *clock);

/* The same, given the other two clocks. */
int64_t steady_clock_step(struct steady_clock *clock, int64_t wall_ms, int64_t uptime_ms);

#endif
