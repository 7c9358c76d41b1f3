#include "timeline.h"

#include "common/clock.h"

enum {
    SKEW_MS = 60000, /* A producer's clock may be this far ahead and still be about right. */
};

void timeline_resume(struct timeline *timeline, int64_t patience)
{
    int64_t wall = clock_wall_ms();
    int64_t downtime = MAX(wall - timeline->wall, 0);

    timeline->wall = wall;
    timeline->uptime = clock_ms();
    if (timeline->present == 0)
        return;
    if (timeline->present >= timeline->excused_until)
        timeline->down_from = timeline->present;
    timeline->down_until = MAX(timeline->present, timeline->down_until) + downtime;
    timeline->excused_until =
        MAX(timeline->excused_until, timeline->down_until + MIN(downtime, patience));
}

static void move_to(struct timeline *timeline, int64_t time)
{
    if (time <= timeline->present)
        return;
    if (timeline->present > 0)
        timeline->age += time - timeline->present;
    timeline->present = time;
}

static bool is_future(const struct timeline *timeline, int64_t time)
{
    return time > timeline->wall + SKEW_MS;
}

bool timeline_is_past(const struct timeline *timeline, int64_t ts_ns)
{
    return ts_ns / NS_PER_MS < timeline->wall - SKEW_MS;
}

/* Dates in the future are believed only as long as there have been no others, as in a made-up
 * archive. The first other event brings the present back. */
int64_t timeline_place(struct timeline *timeline, int64_t ts_ns)
{
    int64_t time = ts_ns / NS_PER_MS;
    bool believes_future = timeline->present == 0 || is_future(timeline, timeline->present);

    timeline->events++;
    if (time > timeline->wall)
        timeline->wall = clock_wall_ms();
    if (!is_future(timeline, time)) {
        time = MIN(time, timeline->wall);
        if (believes_future) {
            timeline->present = time;
            timeline->down_until = 0;
        }
    } else if (!believes_future) {
        return timeline->present;
    }
    move_to(timeline, time);
    return time;
}

void timeline_tick(struct timeline *timeline, bool is_daemon)
{
    int64_t uptime = clock_ms();
    int64_t time = timeline->present + (uptime - timeline->uptime);

    timeline->wall = clock_wall_ms();
    if (timeline->events == 0)
        time = MAX(time, timeline->down_until);
    if (!is_future(timeline, timeline->present))
        time = MIN(time, timeline->wall);
    if (timeline->present > 0 && (is_daemon || ABS(timeline->wall - time) < SKEW_MS))
        move_to(timeline, time);
    timeline->uptime = uptime;
    timeline->events = 0;
}
