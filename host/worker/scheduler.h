/* When a worker commits, sleeps and tries again. It reads no clock and does no I/O.
 *
 *     delivering <-> pushed back
 *          |             |
 *          v             v   a wait to retry is cut short
 *        interrupted, or torn
 */
#ifndef HOST_WORKER_SCHEDULER_H
#define HOST_WORKER_SCHEDULER_H

#include "journal/subscription.h"

enum scheduler_state {
    SCHEDULER_DELIVERING,
    SCHEDULER_PUSHED_BACK, /* The journal has no room, so timers that emit wait. Events go on. */
    SCHEDULER_INTERRUPTED, /* It ends, and commits what came before the current event. */
    SCHEDULER_TORN,        /* It ends with work half done, which must not be committed. */
};

/* Starts zeroed, but for `durable`. */
struct scheduler {
    enum scheduler_state state;
    bool durable;
    int64_t next_commit_ms;
    int64_t next_offer_ms;  /* While it is pushed back: when to ask for room again. */
    uint64_t wanted_events; /* Read since its last rest, */
    int64_t rested_us;      /* which took this long. */
};

/* What the next commit would store. */
struct uncommitted {
    uint64_t from; /* The offset of the last commit. */
    struct place to;
    uint64_t stride; /* The journal's: how far apart the two may be. */
    bool has_changes;
    bool needs_flush;
};

/* Transitions. */

void scheduler_interrupt(struct scheduler *scheduler, bool half_done);
/* The journal has answered an offer of emits. */
void scheduler_note_offer(struct scheduler *scheduler, bool has_room, int64_t began_ms,
                          int64_t now_ms);
void scheduler_note_commit(struct scheduler *scheduler, int64_t began_ms, int64_t now_ms);
void scheduler_note_rest(struct scheduler *scheduler, int64_t rested_us);

/* Decisions. A time is CLOCK_NEVER if nothing is due. */

static inline bool scheduler_is_ending(const struct scheduler *scheduler)
{
    return scheduler->state == SCHEDULER_INTERRUPTED || scheduler->state == SCHEDULER_TORN;
}

int64_t scheduler_commit_due_ms(const struct scheduler *scheduler, const struct uncommitted *work);
int64_t scheduler_offer_due_ms(const struct scheduler *scheduler);

/* The rest are for a worker that has caught up. */

bool scheduler_commits_before_rest(const struct scheduler *scheduler,
                                   const struct uncommitted *work);

/* How long to sleep without being woken for events; 0 if it is to park instead. */
int64_t scheduler_nap_us(const struct scheduler *scheduler);

struct parking scheduler_parking(const struct scheduler *scheduler, const struct uncommitted *work,
                                 uint64_t topics);

/* Pauses after SB_RETRY, of which `tries` have come in a row. */

int64_t scheduler_retry_pause_ms(int tries, int64_t asked_ms);
int64_t scheduler_timer_pause_ms(int tries, int64_t period_ms);

#endif
