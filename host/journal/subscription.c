#include "journal/subscription.h"

#include "base/hash.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CUSTOM_TOPICS = TOPICS - EVENT_KINDS
};

uint64_t topic_of(uint32_t kind, sb_str type)
{
    if (kind != SB_KIND_CUSTOM)
        return UINT64_C(1) << kind;
    return UINT64_C(1) << (EVENT_KINDS + hash_64(type.ptr, type.len, 0) % CUSTOM_TOPICS);
}

static bool may_have_topics(const struct journal_shared *shared, uint64_t from, uint64_t topics)
{
    if (from < shared->topics_known_from)
        return true;
    for (uint64_t left = topics; left; left &= left - 1) {
        if (shared->topic_ends[__builtin_ctzll(left)] > from)
            return true;
    }
    return false;
}

struct place topics_skip_unwanted(const struct journal_shared *shared, struct place at,
                                  uint64_t topics)
{
    uint32_t version = shared->published_version;
    struct place head = {shared->published_offset, shared->published_seq};
    bool is_whole = version % 2 == 0 && version == shared->published_version;

    if (!is_whole || head.offset <= at.offset || may_have_topics(shared, at.offset, topics))
        return at;
    return head;
}

static bool change_state(struct subscription *subscription, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&subscription->state, &from, to);
}

void subscription_sleep(struct subscription *subscription, uint32_t heard, int64_t deadline_us)
{
    struct timespec deadline = {deadline_us / G_USEC_PER_SEC, deadline_us % G_USEC_PER_SEC * 1000};

    /* Of the two ways to wait, this one takes a deadline rather than a length of time. */
    syscall(SYS_futex, &subscription->bell, FUTEX_WAIT_BITSET, heard, &deadline, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

struct place subscription_park(struct subscription *subscription,
                               const struct journal_shared *shared, struct parking parking,
                               uint32_t heard, int64_t deadline_us)
{
    subscription->parking = parking;
    subscription->state = SUBSCRIPTION_PARKED;
    /* A sync that did not find it parked has moved the head by now. */
    if (shared->head <= parking.at.offset)
        subscription_sleep(subscription, heard, deadline_us);
    while (!change_state(subscription, SUBSCRIPTION_PARKED, SUBSCRIPTION_AWAKE) &&
           subscription->state != SUBSCRIPTION_AWAKE)
        sched_yield();
    return subscription->parking.at;
}

void subscription_ring(struct subscription *subscription)
{
    subscription->bell++;
    syscall(SYS_futex, &subscription->bell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

bool subscription_offer(struct subscription *subscription, const struct journal_shared *shared,
                        struct place head)
{
    struct parking *parking = &subscription->parking;

    if (!change_state(subscription, SUBSCRIPTION_PARKED, SUBSCRIPTION_MOVING))
        return false;
    bool moves = parking->at.offset < head.offset &&
                 !may_have_topics(shared, parking->at.offset, parking->topics);
    bool releases = moves && parking->releases;

    if (moves)
        parking->at = head;
    if (moves && parking->acknowledges)
        atomic_store_explicit(&subscription->acked_seq, head.seq, memory_order_release);
    if (parking->at.offset < head.offset || parking->at.offset >= parking->wake_offset) {
        subscription->state = SUBSCRIPTION_AWAKE;
        subscription_ring(subscription);
    } else {
        subscription->state = SUBSCRIPTION_PARKED;
    }
    return releases;
}
