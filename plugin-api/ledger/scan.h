/* Reads a span of time as cells: from summaries where they fit, and from single
 * entries elsewhere. The sums are the same either way. */
#ifndef LEDGER_SCAN_H
#define LEDGER_SCAN_H

#include "ledger/cell.h"
#include "ledger/late.h"

/* Which cells must have their run. Others may have it too. */
enum detail {
    DETAIL_NO_RUNS,
    DETAIL_AGENTLESS_RUNS, /* Those without an agent. */
    DETAIL_RUNS,
    DETAIL_NOTES, /* None; guessed and unpriced calls have their notes, and the rest may be missing.
                   */
};

struct scan {
    struct db *db;
    enum detail detail;
    void (*visit)(const struct cell *cell, void *data); /* The cell lives until it returns. */
    void *data;
    struct late_costs *late; /* NULL for what is stored. DETAIL_NOTES needs it. */
};

/* Visits all from `from_ns` up to, but without, `to_ns`. Needs a transaction. */
void scan_span(const struct scan *scan, int64_t from_ns, int64_t to_ns);

/* The same, but from entries alone, and it stops at the first new time after
 * `*budget` of them, which it counts down. Returns the time that it got to. */
int64_t scan_entries(const struct scan *scan, int64_t from_ns, int64_t to_ns, int64_t *budget);

#endif
