/* Shared by journal.c and the two kinds of segments only. */
#ifndef HOST_JOURNAL_INTERNAL_H
#define HOST_JOURNAL_INTERNAL_H

#include "journal/journal.h"

#include <pthread.h>

struct journal {
    struct journal_access access;
    uint64_t session;

    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t synced_changed;
    pthread_cond_t holds_changed;
    struct journal_limits limits;
    struct store store;
    struct place written;
    struct place synced;
    bool syncing;
    uint64_t last_batch; /* Always kept, since it tells recovery the next `seq`. */
    uint64_t keep_from;
    GPtrArray *holds;

    uint64_t first_segment; /* The segments from here up to `next_segment` exist. */
    uint64_t next_segment;
    uint32_t slots_made; /* In memory. */
    GArray *free_slots;
    bool has_reserve; /* On disk. */
    int64_t segment_added_ms;
};

/* Takes over `store_fd`, the folder or the anonymous file. */
struct journal *journal_new(enum store_kind kind, int store_fd, uint64_t identity);

/* The rest are called with the lock held. */

uint64_t journal_oldest_held(const struct journal *journal);

/* Each makes `next_segment` ready to write. False with errno set. */
bool memory_add_segment(struct journal *journal);
bool disk_add_segment(struct journal *journal);

/* Deletes delivered segments past the limits, or all of them. */
void disk_trim(struct journal *journal, bool all_delivered);

/* Forgets what lies past `written`. */
void disk_cut_back(struct journal *journal);

/* The reserve is a file that holds some space back for emitted events. */
bool disk_make_reserve(struct journal *journal);
void disk_spend_reserve(struct journal *journal);

/* Exits if it fails. */
void disk_sync(int segment_fd);

#endif
