#include "worker/scheduler.h"

#include "common/clock.h"

enum {
    COMMIT_GAP_MS = 50,
    LONGEST_COMMIT_GAP_MS = 1000,
    WORK_PER_COMMIT = 4,   /* Under load, commits take at most a fifth of the time. */
    LAZY_COMMIT_MS = 5000, /* For a position that only moved past events of no interest. */
    OFFER_GAP_MS = 50,
    LONGEST_OFFER_GAP_MS = 500,

    BUSY_EVENT_GAP_US = 400,
    NAP_US = 750,

    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 15000,
    LONGEST_ASKED_PAUSE_MS = 3600000,
    LONGEST_TIMER_PAUSE_MS = 2000,
    MOST_DOUBLINGS = 16,
};

void scheduler_interrupt(struct scheduler *scheduler, bool half_done)
{
    if (scheduler->state != SCHEDULER_TORN)
        scheduler->state = half_done ? SCHEDULER_TORN : SCHEDULER_INTERRUPTED;
}

void scheduler_note_offer(struct scheduler *scheduler, bool has_room, int64_t began_ms,
                          int64_t now_ms)
{
    if (scheduler_is_ending(scheduler))
        return;
    scheduler->state = has_room ? SCHEDULER_DELIVERING : SCHEDULER_PUSHED_BACK;
    /* A refusal can be slow to come, and events need their share of the time. */
    scheduler->next_offer_ms =
        now_ms + CLAMP(now_ms - began_ms, OFFER_GAP_MS, LONGEST_OFFER_GAP_MS);
}

void scheduler_note_commit(struct scheduler *scheduler, int64_t began_ms, int64_t now_ms)
{
    int64_t gap_ms = (now_ms - began_ms) * WORK_PER_COMMIT;

    scheduler->next_commit_ms = now_ms + CLAMP(gap_ms, COMMIT_GAP_MS, LONGEST_COMMIT_GAP_MS);
}

void scheduler_note_rest(struct scheduler *scheduler, int64_t rested_us)
{
    scheduler->rested_us = rested_us;
    scheduler->wanted_events = 0;
}

int64_t scheduler_commit_due_ms(const struct scheduler *scheduler, const struct uncommitted *work)
{
    uint64_t moved = work->to.offset - work->from;

    /* Under `run`, input waits for commits, so they follow the bytes. */
    if (moved > work->stride)
        return scheduler->durable ? scheduler->next_commit_ms : 0;
    if (work->has_changes || work->needs_flush)
        return scheduler->next_commit_ms;
    return moved > 0 ? scheduler->next_commit_ms + LAZY_COMMIT_MS : CLOCK_NEVER;
}

int64_t scheduler_offer_due_ms(const struct scheduler *scheduler)
{
    return scheduler->state == SCHEDULER_PUSHED_BACK ? scheduler->next_offer_ms : CLOCK_NEVER;
}

/* In memory, a worker with nothing to commit can leave its hold to the journal. */
bool scheduler_commits_before_rest(const struct scheduler *scheduler,
                                   const struct uncommitted *work)
{
    bool only_moved = work->to.offset > work->from && !work->has_changes && !work->needs_flush;

    return !scheduler->durable && only_moved && scheduler->wanted_events == 0;
}

/* Waking a worker costs the thread that syncs, so a busy one comes back by itself. */
int64_t scheduler_nap_us(const struct scheduler *scheduler)
{
    bool is_busy = scheduler->rested_us < (int64_t)scheduler->wanted_events * BUSY_EVENT_GAP_US;

    return is_busy ? NAP_US : 0;
}

struct parking scheduler_parking(const struct scheduler *scheduler, const struct uncommitted *work,
                                 uint64_t topics)
{
    struct parking parking = {work->to, topics, UINT64_MAX, .acknowledges = !work->has_changes};
    bool is_committed = scheduler_commit_due_ms(scheduler, work) == CLOCK_NEVER;

    /* On disk a hold never passes the stored cursor, which is where a crash goes back to.
     * So the first event wakes the worker once, to set the time of its next commit. */
    if (is_committed && scheduler->durable)
        parking.wake_offset = work->from + 1;
    else if (is_committed)
        parking.releases = true;
    else if (work->to.offset - work->from <= work->stride)
        parking.wake_offset = work->from + work->stride + 1;
    return parking;
}

int64_t scheduler_retry_pause_ms(int tries, int64_t asked_ms)
{
    int64_t pause_ms = MIN(FIRST_PAUSE_MS << MIN(tries - 1, MOST_DOUBLINGS), LONGEST_PAUSE_MS);

    return MAX(pause_ms, MIN(asked_ms, LONGEST_ASKED_PAUSE_MS));
}

int64_t scheduler_timer_pause_ms(int tries, int64_t period_ms)
{
    if (period_ms >= LONGEST_TIMER_PAUSE_MS)
        return period_ms;
    return MIN(period_ms << MIN(tries, MOST_DOUBLINGS), LONGEST_TIMER_PAUSE_MS);
}
