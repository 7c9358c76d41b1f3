/* Reads single entries. */
#ifndef LEDGER_SCAN_H
#define LEDGER_SCAN_H

#include "ledger/cell.h"
#include "ledger/late.h"

struct scanned {
    sqlite3_stmt *row;
    enum entry_kind kind;
    int64_t ts_ns;
    int64_t duration_us;
    int64_t source;  /* SB_COST_... */
    int64_t subject; /* These are ids of names, 0 for none. */
    int64_t agent;
    int64_t service;
    int64_t labels;
    int64_t provider;
    int64_t note;
    int64_t parent;
    sb_str run;
    uint64_t sums[SUMS]; /* A run's total counts as its own, whether or not it has calls. */
};

struct scan {
    struct db *db;
    struct name_cache *names;
    bool may_add_names;      /* In a write transaction. */
    bool needs_all_columns;  /* Then `row` has ALL_COLUMNS. */
    struct late_costs *late; /* NULL for the costs that are stored. */
    void (*visit)(const struct scanned *entry, void *data); /* It lives until this returns. */
    void *data;
};

/* Visits those of the span in order, but no withdrawn ones. It stops at the first new time after
 * `*budget` of them, which it counts down, and returns the time that it got to. */
int64_t scan_some(const struct scan *scan, struct span span, int64_t *budget);

void scan_all(const struct scan *scan, struct span span);

#endif
