/* Says which period's digest is due. Periods are numbered by the zone's calendar, so a time that
 * the clocks skip or repeat still comes once. */
#ifndef DIGEST_SCHEDULE_H
#define DIGEST_SCHEDULE_H

#include "common/period.h"
#include "common/steady_clock.h"

#include <signalbus/host.h>

enum {
    REMEMBERED_DIGESTS = 32
};

struct sent {
    int64_t period;
    int64_t size; /* It grows with what the ledger has of the period. */
};

/* It is saved as it is. */
struct progress {
    uint64_t version;
    int64_t unit;
    int64_t done;    /* The last period that has had its digest. */
    int64_t settled; /* The last of those that the steady clock has seen end. */
    uint64_t round;  /* Tells hosts apart, and changes when `done` goes back. */
    struct sent sent[REMEMBERED_DIGESTS]; /* The latest first. */
    struct steady_clock clock;
};

struct schedule {
    GTimeZone *zone;
    enum unit unit;
    int64_t delay_s; /* From a period's end to its digest, by the zone's clocks. */
    struct progress progress;
};

/* Reads the options. Clear it also if this fails. */
sb_status schedule_read(const sb_host *host, struct schedule *schedule);
void schedule_clear(struct schedule *schedule);

/* With no state, or another unit, it starts with the next digest. False for a later format. */
bool schedule_load(struct schedule *schedule, sb_str saved);

/* The last period whose digest is due now. If the clock has come back from the future, the
 * periods that only seemed over become due again when they end. */
int64_t schedule_last_due(struct schedule *schedule);

/* Whether that period has had a digest of at least this size. So a clock that is set back repeats
 * nothing, even where it cannot be told from one that had been ahead. */
bool schedule_was_sent(const struct schedule *schedule, struct sent digest);
void schedule_note_sent(struct schedule *schedule, struct sent digest);

struct span schedule_span(const struct schedule *schedule, int64_t period);

#endif
