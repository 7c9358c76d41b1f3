/* How a reader sleeps through the events that it does not want.
 *
 * A reader that has caught up parks at the journal's head. After each sync the
 * journal moves it past the new events if none has one of its topics, and
 * otherwise wakes it. The journal never waits for a reader, which may be another
 * process and may die at any point.
 */
#ifndef HOST_JOURNAL_SUBSCRIPTION_H
#define HOST_JOURNAL_SUBSCRIPTION_H

#include "journal/batch.h"
#include "journal/store.h"

/* A set of topics has a bit for each built-in type. Custom types share the other
 * bits by hash, so a reader may wake for nothing, but it never misses an event. */
static const uint64_t ALL_TOPICS = UINT64_MAX;

uint64_t topic_of(uint32_t kind, sb_str type);

/* The head, if nothing from `at` on has one of the topics; otherwise `at`. */
struct place topics_skip_unwanted(const struct journal_shared *shared, struct place at,
                                  uint64_t topics);

/* What a reader asks for as it parks. */
struct parking {
    struct place at;
    uint64_t topics;
    uint64_t wake_offset; /* It wakes when the head gets here, whatever the topics. */
    bool acknowledges;    /* What it is moved past counts as delivered, */
    bool releases;        /* and its hold moves too. */
};

enum subscription_state {
    SUBSCRIPTION_AWAKE,  /* `parking` is the reader's. */
    SUBSCRIPTION_PARKED, /* Either side may take it. */
    SUBSCRIPTION_MOVING, /* It is the journal's, for a few instructions. */
};

/* Starts zeroed, in memory that the journal and the reader can both write. */
struct subscription {
    _Atomic uint32_t bell; /* Changes whenever the reader has reason to wake. */
    _Atomic uint32_t state;
    _Atomic uint64_t acked_seq; /* How far it was moved under `acknowledges`. */
    _Atomic bool is_stalled; /* From the host: the reader is failing, so no input waits for it. */
    struct parking parking;
};

/* For the reader. It reads `bell` into `heard` before it looks for work, and
 * neither call sleeps if the bell has rung since. Deadlines are in the time of
 * clock_us(). */

/* Sleeps, and no event wakes it. */
void subscription_sleep(struct subscription *subscription, uint32_t heard, int64_t deadline_us);

/* Sleeps until there is something to read, and returns the place to read from. */
struct place subscription_park(struct subscription *subscription,
                               const struct journal_shared *shared, struct parking parking,
                               uint32_t heard, int64_t deadline_us);

/* For the host. */

void subscription_ring(struct subscription *subscription);

/* Moves a parked reader to the new head, or wakes it. True if its hold is to move too. */
bool subscription_offer(struct subscription *subscription, const struct journal_shared *shared,
                        struct place head);

#endif
