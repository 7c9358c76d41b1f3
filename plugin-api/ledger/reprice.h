/* Prices stored calls again, each at its own time, and keeps a record of what changed.
 *
 * It goes in short steps, each of which stores its costs and their record in one transaction.
 * So a writer can go on beside it, and work that was cut short is completed by doing it again.
 */
#ifndef LEDGER_REPRICE_H
#define LEDGER_REPRICE_H

#include "common/period.h"
#include "common/sum_table.h"
#include "ledger/call.h"

#include <signalbus/format.h>

enum reprice_cause {
    REPRICE_NEW_PRICES, /* Unpriced calls, from where these prices were last tried on. */
    REPRICE_UNPRICED,   /* Unpriced calls. */
    REPRICE_ALL,        /* All but those whose cost is a bill. */
};

/* The calls of one model whose cost, or its source, has changed. */
struct cost_change {
    uint64_t calls;
    sb_total old_picousd;
    sb_total new_picousd;
};

/* An entry's primary key. */
struct entry_place {
    int64_t ts_ns;
    int64_t key_low;
    int64_t key_high;
};

struct repricing {
    /* The caller sets these. */
    struct db *db;
    const struct ledger_prices *prices;
    enum reprice_cause cause;
    struct span span;
    bool is_dry_run;

    /* The outcome so far. */
    struct sum_table *changes; /* By model: struct cost_change. */
    uint64_t still_unpriced;
    bool is_done;

    struct entry_place after;
    int64_t started_ns;
};

/* Migrates the ledger, unless it is a dry run. A failure shows at the first step. */
void reprice_init(struct repricing *work);
void reprice_clear(struct repricing *work);

/* Call it outside a transaction. A step that failed may be tried again. */
bool reprice_step(struct repricing *work, GError **error);

/* Takes all steps, and then replaces the summaries that they outdated. */
bool reprice_all(struct repricing *work, GError **error);

/* The time before which the writer has tried these prices on all unpriced calls. */
int64_t reprice_tried_before(struct db *db, uint64_t digest);

#endif
