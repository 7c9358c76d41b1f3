/* Works out, while reading, what the writer has not stored yet: the cost of a call that is
 * recorded as unpriced and has a price by now, and the notes that format 1 lacks. So a report
 * is right with no daemon, and on a file that it cannot change. */
#ifndef LEDGER_LATE_H
#define LEDGER_LATE_H

#include "ledger/call.h"

struct late_costs {
    struct name_cache *names;
    struct call_reader *calls;
    const struct ledger_prices *prices; /* NULL if there are none that the writer has not tried. */
    GHashTable *quarters;               /* Those in which a call has got a price so far. */
};

struct late_costs *late_costs_new(struct name_cache *names);
void late_costs_free(struct late_costs *late);

struct entry_cost {
    int64_t picousd;
    int64_t source;
    int64_t note;
};

/* Brings `cost`, which is that stored in a row of CALL_COLUMNS, up to date. */
void late_costs_apply(struct late_costs *late, sqlite3_stmt *row, struct entry_cost *cost);

/* Whether the summaries of the quarter that holds `ts_ns` lack a cost. */
bool late_costs_outdate(const struct late_costs *late, int64_t ts_ns);

#endif
