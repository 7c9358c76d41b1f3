/* What only all of a run's entries together can tell: its agent and labels, whether it
 * has calls, and how it ranks. A few words for each run, so that millions fit. */
#ifndef LEDGER_RUNS_H
#define LEDGER_RUNS_H

#include "common/period.h"
#include "ledger/cell.h"
#include "ledger/late.h"

struct run_facts {
    sb_key hash;
    sb_total cost; /* In the span: of its calls or, if it has none, its own total. */
    int64_t agent;
    int64_t service; /* Where it ended or, until then, began. */
    int64_t labels;  /* Those of its own event. */
    bool has_calls;
    bool in_span;
    bool has_id;
    bool is_chosen;
};

struct run_index {
    GHashTable *by_hash;
    GPtrArray *pages;
    size_t count;
    bool has_labels; /* Some run has. */

    /* Of the runs in the span. */
    size_t in_span;
    size_t without_calls; /* But with a total of their own, */
    sb_total own_totals;  /* whose sum this is. */
};

/* Also reads a day to either side, for runs that cross the span's ends. */
struct run_index *runs_read(struct db *db, struct late_costs *late, struct span span);
void runs_free(struct run_index *runs);

/* The run of a cell of the span. NULL only if reading failed. */
const struct run_facts *runs_find(const struct run_index *runs, const struct cell *cell);

/* Sets `is_chosen` for the `count` dearest runs, and for no others. */
void runs_choose_dearest(struct run_index *runs, size_t count);

#endif
