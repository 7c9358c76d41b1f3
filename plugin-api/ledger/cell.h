/* A cell is the sums of some entries that have their key in common. Summaries
 * store cells, and reports add them up. */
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

/* Ids of names, 0 for none. The numbers come first and together, to be hashed as one. */
struct cell_key {
    int64_t model;
    int64_t tool;
    int64_t agent;
    int64_t service;
    int64_t labels;
    int64_t provider;
    int64_t source;  /* SB_COST_... */
    int64_t is_rest; /* See question.has_series. */
    int64_t note;   /* Of guessed and unpriced calls. Format 1 has none. */
    int64_t period; /* Not stored: for reports. */
    sb_str run;
};

/* Durations in no order, two bytes each. See duration_pack(). */
struct durations {
    uint8_t *bytes;
    size_t len;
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
    struct durations durations[TIMED_KINDS];
};

/* Whether the cell has no agent, but a run through which one might be found. */
static inline bool cell_lacks_agent(const struct cell *cell)
{
    return cell->key.agent == 0 && cell->key.run.len > 0;
}

/* What rows are ranked by. */
static inline sb_total cell_spend(const struct cell *cell)
{
    return cell->sums[SUM_COST] + cell->sums[SUM_STATED_COST];
}

static inline bool cell_is_doubtful(const struct cell *cell)
{
    return cell->sums[SUM_GUESSED] || cell->sums[SUM_UNPRICED];
}

/* Whether it ends in 16 hexadecimal digits, dashes aside, as a UUID or a span's id does. */
bool run_id_is_random(sb_str id);

/* The key of a cell's run. Two services may each have a run "1", but a random id
 * names one run in whichever services it turns up, as in a distributed trace. */
static inline struct cell_key run_key(const struct cell *cell)
{
    bool is_shared = cell->key.service && run_id_is_random(cell->key.run);

    return (struct cell_key){.service = is_shared ? 0 : cell->key.service, .run = cell->key.run};
}

/* Rounds a duration to three significant digits, in two bytes that sort as it does. */
void duration_pack(int64_t microseconds, uint8_t bytes[2]);

void durations_sort(struct durations durations);

/* The least duration, in microseconds, that `percent` of them do not exceed. There must be some. */
uint64_t durations_percentile(struct durations sorted, unsigned percent);

void cell_encode(const struct cell *cell, GString *out);

/* Takes one cell, which points into `rest`, from its start. False if that is malformed. */
bool cell_decode(sb_str *rest, struct cell *cell);

#endif
