/* Removes whole days of old entries, in short steps, and records how far it has
 * gone, so that reports can say where their totals begin. */
#ifndef LEDGER_RETENTION_H
#define LEDGER_RETENTION_H

#include "common/steady_clock.h"
#include "ledger/db.h"

struct retention {
    int64_t keep_ms;   /* 0 keeps everything. */
    int64_t cutoff_ns; /* Entries before this midnight are not kept. */
    int key_slices_left;
    bool is_due;
    struct steady_clock clock; /* So that a jump of the wall clock removes nothing. */
};

/* For a file that has just been opened: takes up the clock that it holds. */
void retention_resume(struct retention *retention, struct db *db);

/* Stores the clock. Needs a write transaction. */
void retention_save_clock(const struct retention *retention, struct db *db);

/* Moves the cutoff with the clock, also back. True if it moved, which makes steps due. */
bool retention_advance(struct retention *retention);

/* Records that something before the cutoff is missing. Needs a write transaction. */
void retention_note_loss(const struct retention *retention, struct db *db);

/* Does some of the work that is due. Needs a write transaction. */
void retention_step(struct retention *retention, struct db *db);

#endif
