/* A plugin's tables of sums as its saved state, at the cost of the rows that changed.
 *
 * The state starts with the owner's version as a uint32_t, so that the owner can
 * tell it from a form of its own. Rows follow, and a later one replaces an earlier
 * one of the same key. After a table was emptied, the next save writes all rows.
 */
#ifndef COMMON_SUM_STATE_H
#define COMMON_SUM_STATE_H

#include "common/sum_table.h"

#include <signalbus/host.h>

struct sum_state {
    uint32_t version;
    /* Ends with NULL. Add to the end only. Values that stand alone go in a table of one row. */
    struct sum_table *const *tables;
};

/* Call it from `flush`. It stores nothing if no row has changed. */
void sum_state_save(struct sum_state state, const sb_host *host);

/* Fills empty tables. A row that was saved shorter ends in zeros. False, with the tables
 * left empty, if `saved` is of another version or cut short; true if there is none. */
bool sum_state_load(struct sum_state state, sb_str saved);

#endif
