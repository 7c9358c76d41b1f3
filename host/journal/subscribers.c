/* The journal's list of readers to tell of each sync. */
#include "journal/subscribers.h"

#include "base/lock.h"
#include "journal/internal.h"

enum {
    LONGEST_STRIDE = 64 << 20,
    FULL_DISK_STRIDE = 64 << 10,
    MEMORY_STRIDE = 2 << 20,
    STRIDES_PER_CAP = 8,
    SLOW_IN_MEMORY = 16 << 20,
};

void journal_subscribe(struct journal *journal, struct subscriber *subscriber)
{
    LOCKED(&journal->subscribers_lock);
    g_ptr_array_add(journal->subscribers, subscriber);
    /* It may have parked already, and missed a sync. */
    subscription_ring(subscriber->subscription);
}

void journal_unsubscribe(struct journal *journal, struct subscriber *subscriber)
{
    LOCKED(&journal->subscribers_lock);
    g_ptr_array_remove_fast(journal->subscribers, subscriber);
}

void journal_wake_readers(struct journal *journal)
{
    LOCKED(&journal->subscribers_lock);
    for (guint i = 0; i < journal->subscribers->len; i++)
        subscription_ring(((struct subscriber *)journal->subscribers->pdata[i])->subscription);
}

static uint64_t slow_distance(struct journal *journal)
{
    LOCKED(&journal->lock);
    return journal->store.kind == STORE_MEMORY ? SLOW_IN_MEMORY : journal->limits.cap / 4;
}

bool journal_has_slow_reader(struct journal *journal)
{
    uint64_t distance = slow_distance(journal);
    uint64_t head = journal->access.shared->head;
    LOCKED(&journal->subscribers_lock);

    for (guint i = 0; i < journal->subscribers->len; i++) {
        const struct subscriber *subscriber = journal->subscribers->pdata[i];

        if (subscriber->hold && !subscriber->subscription->is_stalled &&
            subscriber->hold->offset + distance < head)
            return true;
    }
    return false;
}

void subscribers_note_batch(struct journal *journal, const struct batch *batch, const char *records)
{
    /* A built-in kind has the same bit in both sets. */
    uint64_t topics = batch->kinds & BATCH_ALL_KINDS & ~(1U << SB_KIND_CUSTOM);
    struct event event;

    if (batch->kinds & 1U << SB_KIND_CUSTOM) {
        RECORD_FOR_EACH (record, records, records + batch->records_size) {
            if (record->kind == SB_KIND_CUSTOM && record_read(record, &event, journal->labels))
                topics |= topic_of(SB_KIND_CUSTOM, event.base.type);
        }
    }
    for (; topics; topics &= topics - 1)
        journal->access.shared->topic_ends[__builtin_ctzll(topics)] = batch_end(batch).offset;
}

void subscribers_set_stride(struct journal *journal)
{
    uint64_t longest = journal->store.kind == STORE_MEMORY ? MEMORY_STRIDE
                       : journal->disk_was_full            ? FULL_DISK_STRIDE
                                                           : LONGEST_STRIDE;

    journal->access.shared->stride = MIN(journal->limits.cap / STRIDES_PER_CAP, longest);
}

void subscribers_note_full_disk(struct journal *journal)
{
    if (journal->disk_was_full)
        return;
    journal->disk_was_full = true;
    subscribers_set_stride(journal);
    journal_wake_readers(journal);
}

static void share_head(struct journal_shared *shared, struct place head)
{
    /* The first sync covers what an earlier host wrote, whose topics nobody noted. */
    if (shared->published_offset == 0)
        shared->topics_known_from = head.offset;
    shared->published_version++;
    shared->published_offset = head.offset;
    shared->published_seq = head.seq;
    shared->published_version++;
}

static bool offer_to_all(struct journal *journal, struct place head)
{
    LOCKED(&journal->subscribers_lock);
    struct journal_shared *shared = journal->access.shared;
    bool released = false;

    /* A later sync may have overtaken this one. */
    if (head.offset <= shared->published_offset)
        return false;
    share_head(shared, head);
    for (guint i = 0; i < journal->subscribers->len; i++) {
        struct subscriber *subscriber = journal->subscribers->pdata[i];

        if (subscription_offer(subscriber->subscription, shared, head) && subscriber->hold) {
            subscriber->released = head;
            hold_advance(subscriber->hold, head.offset);
            released = true;
        }
    }
    return released;
}

void subscribers_publish(struct journal *journal, struct place head)
{
    if (!offer_to_all(journal, head))
        return;
    LOCKED(&journal->lock);
    pthread_cond_broadcast(&journal->holds_changed);
}
