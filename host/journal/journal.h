/* The only queue between inputs and plugins. Any thread may call these.
 *
 * An appended event becomes visible to readers once it is synced. It stays for
 * as long as any hold is at or before it, and on disk for a while after that.
 */
#ifndef HOST_JOURNAL_JOURNAL_H
#define HOST_JOURNAL_JOURNAL_H

#include "journal/reader.h"
#include "journal/subscription.h"

struct journal;

struct journal_limits {
    uint64_t cap;         /* Of undelivered bytes. */
    uint64_t retain_size; /* Of delivered bytes. */
    int64_t retain_ms;
};

struct journal *journal_open_memory(void);

/* Makes the journal if `folder` has none, and cuts off a torn tail. */
struct journal *journal_open_folder(const char *folder, struct journal_limits limits,
                                    GError **error);

void journal_close(struct journal *journal);
void journal_set_limits(struct journal *journal, struct journal_limits limits);

/* An append is journal_begin(), any number of writes, and then one of the last
 * two. For one thread at a time. With `reserved`, it passes the cap and may use
 * the space that is kept back on a full disk. */
void journal_begin(struct journal *journal, bool reserved);
bool journal_write(struct journal *journal, sb_str records, GError **error);
/* Returns the position to sync to. */
uint64_t journal_keep(struct journal *journal);
void journal_undo(struct journal *journal);

static const uint64_t JOURNAL_ALL_KEPT = UINT64_MAX;

/* Returns once everything before `end` is durable and visible. Concurrent
 * callers share one sync. If that fails, the process exits: what the disk holds
 * is then unknown, and only recovery can find out. */
void journal_sync(struct journal *journal, uint64_t end);

/* The end of what is visible, and the start of what is kept. */
struct place journal_head(struct journal *journal);
uint64_t journal_tail(struct journal *journal);

/* Whether it gave this key to one of its events, which had no id. Any thread may ask. */
bool journal_made_key(const struct journal *journal, sb_key key);
uint64_t journal_size(struct journal *journal);

/* Drops what the limits no longer keep. Call it now and then. */
void journal_tidy(struct journal *journal);

/* The same before setting events aside, for which a full disk also gives up its reserve. */
void journal_make_room(struct journal *journal);

/* Keeps delivered events from `offset` on, unless the disk is full. */
void journal_keep_from(struct journal *journal, uint64_t offset);

/* One reader's claim on everything from `offset`. */
struct hold {
    _Atomic uint64_t offset;
};

/* Places or moves a hold. */
void journal_hold(struct journal *journal, struct hold *hold, uint64_t offset);
/* Places a hold on all that a restart would need now. */
void journal_hold_needed(struct journal *journal, struct hold *hold);
/* Moves a placed hold, but never back. */
void journal_advance_hold(struct journal *journal, struct hold *hold, uint64_t offset);
void journal_release(struct journal *journal, struct hold *hold);

/* Waits until no hold is more than `bytes` behind. False if there is no hold at all. */
bool journal_wait_for_readers(struct journal *journal, uint64_t bytes);

/* If a reader at `offset` is close to stopping intake, the offset that it
 * should move to; otherwise 0. The first goes by the cap, and the second by the disk. */
uint64_t journal_shed_target(struct journal *journal, uint64_t offset);
uint64_t journal_disk_shed_target(struct journal *journal, uint64_t offset);

/* A reader that is told of each sync. */
struct subscriber {
    struct subscription *subscription;
    struct hold *hold;     /* NULL if it has none. */
    struct place released; /* Where the journal last moved that hold. Read it once unsubscribed. */
};

void journal_subscribe(struct journal *journal, struct subscriber *subscriber);
void journal_unsubscribe(struct journal *journal, struct subscriber *subscriber);
void journal_wake_readers(struct journal *journal);

/* What a reader needs. The descriptors are read-only and stay the journal's. */
struct journal_access {
    struct journal_shared *shared;
    int shared_fd;
    int store_fd;
};

struct journal_access journal_access(const struct journal *journal);
void journal_reader_init(const struct journal *journal, struct reader *reader);

#endif
