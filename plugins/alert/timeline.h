/* How far time has come, going by the events. All is in milliseconds.
 *
 * Each key has a time of its own, that of its latest event. This tells how much has
 * passed for a key that gets none: as much as other keys' events show, and no less
 * than has really passed while the daemon ran. */
#ifndef ALERT_TIMELINE_H
#define ALERT_TIMELINE_H

#include <stdbool.h>
#include <stdint.h>

/* It is saved as it is. */
struct timeline {
    int64_t present; /* The latest time that is believed; 0 before any. */
    int64_t age;     /* All that `present` has moved forward. It never goes back. */
    int64_t wall;    /* The machine's date, when last read. */
    int64_t uptime;  /* At the last tick. */
    /* Between these two, a lack of events may be due to the instance having been down. */
    int64_t down_from;
    int64_t excused_until;
    int64_t down_until; /* The present moves on to it once the backlog is done. */
    int64_t events;     /* Since the last tick. */
};

/* Call it once, on a saved or a zeroed timeline. Downtime is excused, and as long
 * again after it, but no longer than `patience`. */
void timeline_resume(struct timeline *timeline, int64_t patience);

/* The time at which an event counts. One from the future counts at the present. */
int64_t timeline_place(struct timeline *timeline, int64_t ts_ns);

/* Whether it is too old to have just happened. */
bool timeline_is_past(const struct timeline *timeline, int64_t ts_ns);

/* Lets real time pass. Without `is_daemon`, it does so only for events that are current. */
void timeline_tick(struct timeline *timeline, bool is_daemon);

/* The first time from `time` on at which a lack of events is not excused. */
static inline int64_t timeline_past_excuse(const struct timeline *timeline, int64_t time)
{
    bool is_excused = time >= timeline->down_from && time < timeline->excused_until;

    return is_excused ? timeline->excused_until : time;
}

#endif
