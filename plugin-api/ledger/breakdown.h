/* The entries of a span of time, grouped into sorted rows. */
#ifndef LEDGER_BREAKDOWN_H
#define LEDGER_BREAKDOWN_H

#include "ledger/cell.h"
#include "ledger/reader.h"

struct question {
    struct grouping grouping;
    size_t limit;       /* Unless it is 0, only that many of the dearest rows are kept. */
    bool has_latency;   /* Percentiles take about as long again as all the sums. */
    bool only_open;     /* By run alone: only runs whose end has not been recorded. */
    bool only_unpriced; /* Only rows with unpriced calls. */
    /* For a chart, by a unit of time and more: the limit counts what is dearest over the whole
     * span, and all else is added up in one last row for each period, which has `key.is_rest`. */
    bool has_series;
};

struct breakdown {
    struct ledger_reader *reader;
    struct grouping grouping;
    GPtrArray *rows;  /* Of cells: in order of time, then the dearest first. */
    size_t omitted;   /* Rows past the limit. */
    struct cell rest; /* Their sums. */

    struct tally *tally;
    GArray *cells;
    GHashTable *period_names;
    GString *time_text;
    struct span whole_periods; /* Where the periods start that are not partial. */
};

/* Answers all the questions in one pass, which is much quicker than one pass for each. A total
 * is the one row, if any, of an empty grouping. The tables live no longer than the reader. */
void breakdown_read_all(struct ledger_reader *reader, const struct question *questions,
                        size_t count, struct breakdown **tables);

/* A table with no rows. */
struct breakdown *breakdown_new(struct ledger_reader *reader, const struct question *question);

/* One question, with latencies. */
struct breakdown *breakdown_read(struct ledger_reader *reader, struct grouping grouping,
                                 size_t limit);
void breakdown_free(struct breakdown *table);

/* A row's value for the grouping's dimension at `place`; null if it has none. */
sb_str breakdown_key(const struct breakdown *table, const struct cell *row, size_t place);

/* A time in the reader's zone, by a pattern of period_format(). It lives until the next. */
sb_str breakdown_time(const struct breakdown *table, const char *pattern, int64_t ts_ns);

/* Whether the row's period is cut short: by the span, by the present, or by the day on which the
 * ledger begins. */
static inline bool breakdown_is_partial(const struct breakdown *table, const struct cell *row)
{
    return row->key.period < table->whole_periods.from_ns ||
           row->key.period >= table->whole_periods.to_ns;
}

static inline const struct cell *breakdown_row(const struct breakdown *table, size_t index)
{
    return table->rows->pdata[index];
}

#endif
