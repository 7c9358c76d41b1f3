/* What the journal's readers still need. */
#include "base/io.h"
#include "base/lock.h"
#include "journal/internal.h"

uint64_t journal_oldest_held(const struct journal *journal)
{
    uint64_t oldest = journal->synced.offset;

    for (guint i = 0; i < journal->holds->len; i++) {
        uint64_t held = ((const struct hold *)journal->holds->pdata[i])->offset;

        oldest = MIN(oldest, held);
    }
    return oldest;
}

void journal_hold(struct journal *journal, struct hold *hold, uint64_t offset)
{
    LOCKED(&journal->lock);
    hold->offset = offset;
    if (!g_ptr_array_find(journal->holds, hold, NULL))
        g_ptr_array_add(journal->holds, hold);
    pthread_cond_broadcast(&journal->holds_changed);
}

void journal_hold_needed(struct journal *journal, struct hold *hold)
{
    LOCKED(&journal->lock);
    hold->offset = MIN(journal_oldest_held(journal), journal->keep_from);
    g_ptr_array_add(journal->holds, hold);
}

void hold_advance(struct hold *hold, uint64_t offset)
{
    uint64_t current = hold->offset;

    while (current < offset && !atomic_compare_exchange_weak(&hold->offset, &current, offset))
        ;
}

void journal_advance_hold(struct journal *journal, struct hold *hold, uint64_t offset)
{
    LOCKED(&journal->lock);
    hold_advance(hold, offset);
    pthread_cond_broadcast(&journal->holds_changed);
}

void journal_release(struct journal *journal, struct hold *hold)
{
    LOCKED(&journal->lock);
    g_ptr_array_remove_fast(journal->holds, hold);
    pthread_cond_broadcast(&journal->holds_changed);
}

void journal_keep_from(struct journal *journal, uint64_t offset)
{
    LOCKED(&journal->lock);
    journal->keep_from = offset;
}

bool journal_wait_for_readers(struct journal *journal, uint64_t bytes)
{
    LOCKED(&journal->lock);
    while (journal->holds->len && journal->written.offset - journal_oldest_held(journal) > bytes)
        pthread_cond_wait(&journal->holds_changed, &journal->lock);
    return journal->holds->len > 0;
}

uint64_t journal_shed_target(struct journal *journal, uint64_t offset)
{
    LOCKED(&journal->lock);
    uint64_t head = journal->synced.offset;
    uint64_t quarter = journal->limits.cap / 4;

    /* The last quarter takes new events while the reader makes way. */
    return head > offset && head - offset > 3 * quarter ? head - quarter : 0;
}

uint64_t journal_disk_shed_target(struct journal *journal, uint64_t offset)
{
    LOCKED(&journal->lock);
    uint64_t head = journal->synced.offset;

    /* Less than that would free no segment. */
    if (journal->store.kind != STORE_FOLDER || head < offset + DISK_SEGMENT)
        return 0;
    uint64_t size = journal->written.offset - journal->first_segment * DISK_SEGMENT;
    uint64_t room = size + MIN(io_free_space(journal->store.fd), journal->limits.cap);

    return head - offset > room / 2 ? head - room / 8 : 0;
}
