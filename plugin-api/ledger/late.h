/* Works out, while reading, what the writer has not stored yet: the cost of a call that is
 * recorded as unpriced and has a price by now. So a report is right with no daemon, and on a
 * file that it cannot change. */
#ifndef LEDGER_LATE_H
#define LEDGER_LATE_H

#include "common/period.h"
#include "ledger/call.h"

struct late_costs;

/* `prices` must outlive the result. */
struct late_costs *late_costs_new(struct db *db, struct name_cache *names,
                                  const struct ledger_prices *prices);
void late_costs_free(struct late_costs *late);

struct entry_cost {
    int64_t picousd;
    int64_t source;
    int64_t note;
};

/* Brings `cost`, which is that stored in a row of CALL_COLUMNS, up to date. */
void late_costs_apply(struct late_costs *late, sqlite3_stmt *row, struct entry_cost *cost);

/* Whether that would change any call of the span. */
bool late_costs_change(struct late_costs *late, struct span span);

#endif
