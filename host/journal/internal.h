/* Shared by journal.c and the two kinds of segments only. */
#ifndef HOST_JOURNAL_INTERNAL_H
#define HOST_JOURNAL_INTERNAL_H

#include "common/steady_clock.h"
#include "journal/journal.h"
#include "journal/pages.h"

#include <pthread.h>

enum {
    KEPT_SESSIONS = 64
};

struct journal {
    struct journal_access access;
    uint64_t sessions[KEPT_SESSIONS]; /* The present one first. */

    pthread_mutex_t subscribers_lock; /* May be taken while `lock` is held. */
    GPtrArray *subscribers;

    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t synced_changed;
    pthread_cond_t holds_changed;
    struct journal_limits limits;
    struct store store;
    struct draft {
        struct place end;
        uint64_t last_batch;
        bool reserved;
    } draft; /* The append that is under way, which no sync covers yet. */
    struct place written;
    struct place synced;
    bool syncing;
    uint64_t last_batch; /* Always kept, since it tells recovery the next `seq`. */
    uint64_t keep_from;
    GPtrArray *holds;
    GArray *labels; /* For reading records. */
    bool disk_was_full;

    uint64_t first_segment; /* The segments from here up to `next_segment` exist. */
    uint64_t next_segment;
    uint32_t slots_made; /* In memory. */
    GArray *free_slots;
    bool has_reserve; /* On disk. */
    int64_t segment_added_ms;
    struct steady_clock clock; /* For `retain_time`. */
    int64_t clock_saved_ms;
    struct pages pages;
};

/* Takes over `store_fd`, the folder or the anonymous file. NULL with errno set. */
struct journal *journal_new(enum store_kind kind, int store_fd, uint64_t identity);

/* Call it after each sync, once the shared head has moved, without the lock. */
void subscribers_publish(struct journal *journal, struct place head);

/* Never moves it back. Signal `holds_changed` afterwards. */
void hold_advance(struct hold *hold, uint64_t offset);

/* The rest are called with the lock held. */

void subscribers_note_batch(struct journal *journal, const struct batch *batch,
                            const char *records);
/* Call it when the limits change. */
void subscribers_set_stride(struct journal *journal);
/* From now on, readers keep their holds close behind them. */
void subscribers_note_full_disk(struct journal *journal);

uint64_t journal_oldest_held(const struct journal *journal);

/* Each makes `next_segment` ready to write. False with errno set. */
bool memory_add_segment(struct journal *journal);
bool disk_add_segment(struct journal *journal);

/* Deletes delivered segments past the limits, or all of them. */
void disk_trim(struct journal *journal, bool all_delivered);

/* Adds the present session to those that are stored with the segments, and reads the others. */
void sessions_remember(struct journal *journal);

/* The time by which segments age. It is stored with them. */
int64_t disk_time_ms(struct journal *journal);

/* Forgets what lies past `end`. */
void disk_cut_back(struct journal *journal, uint64_t end);

/* The reserve is a file that holds some space back for emitted events. */
bool disk_make_reserve(struct journal *journal);
void disk_spend_reserve(struct journal *journal);

/* Exits if it fails. */
void disk_sync(int segment_fd);

#endif
