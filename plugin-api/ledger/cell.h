/* A cell is the sums of some entries that have their key in common: a row of a table. */
#ifndef LEDGER_CELL_H
#define LEDGER_CELL_H

#include <glib.h>
#include <signalbus/format.h>
#include <stdbool.h>

/* Their order is part of the file format. */
enum sum {
    SUM_CALLS,
    SUM_COST,
    SUM_TOKENS,
    SUM_INPUT,
    SUM_OUTPUT,
    SUM_CACHE_READ,
    SUM_CACHE_WRITE,
    SUM_TOOL_CALLS,
    SUM_TOOL_FAILURES,
    SUM_RUNS,
    SUM_STATED_COST, /* The totals of SUM_BARE_RUNS, which are no part of SUM_COST. */
    SUM_FAILED_CALLS,
    SUM_GUESSED,
    SUM_UNPRICED,
    SUM_UNPRICED_TOKENS,
    SUM_GUESSED_COST, /* A part of SUM_COST. */
    SUM_NO_USAGE,     /* The unpriced calls that came without a usage, which no price can help. */
    SUM_BARE_RUNS,    /* Runs with a total but no model calls. */
    SUMS
};

enum timed {
    TIMED_CALLS,
    TIMED_TOOLS,
    TIMED_KINDS
};

enum percentile {
    P50,
    P95,
    P99,
    PERCENTILES
};

/* What the table is not grouped by is 0. */
struct cell_key {
    int64_t model; /* These six are ids of names, 0 for none. */
    int64_t tool;
    int64_t agent;
    int64_t service;
    int64_t provider;
    int64_t note;
    int64_t labels;  /* See labels_reduce(). */
    int64_t source;  /* SB_COST_... */
    int64_t period;  /* Its start. */
    int64_t is_rest; /* See question.has_series. */
    sb_str run;
};

/* In a table by run. */
struct run_outline {
    int64_t agent; /* These two are ids of names. */
    int64_t service;
    int64_t started_ns; /* These two are of its part in the span. */
    int64_t last_ns;
    bool has_ended;
};

struct cell {
    struct cell_key key;
    struct run_outline run;
    sb_total sums[SUMS];
    int64_t latency_us[TIMED_KINDS][PERCENTILES]; /* 0 for none. */
};

/* What rows are ranked by. */
static inline sb_total cell_spend(const struct cell *cell)
{
    return cell->sums[SUM_COST] + cell->sums[SUM_STATED_COST];
}

static inline bool cell_is_doubtful(const struct cell *cell)
{
    return cell->sums[SUM_GUESSED] || cell->sums[SUM_UNPRICED];
}

static inline void cell_add(struct cell *total, const struct cell *cell)
{
    for (int sum = 0; sum < SUMS; sum++)
        total->sums[sum] += cell->sums[sum];
}

#endif
