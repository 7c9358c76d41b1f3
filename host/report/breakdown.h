/* The entries of a span of time, grouped into sorted rows. */
#ifndef HOST_REPORT_BREAKDOWN_H
#define HOST_REPORT_BREAKDOWN_H

#include "ledger/names.h"
#include "ledger/tally.h"
#include "report/labels.h"
#include "report/runs.h"

/* What all tables of one report are read from, inside one transaction. */
struct source {
    struct db *db;
    struct names *names;
    GTimeZone *zone;
    struct span span;
    struct runs *runs; /* NULL until source_runs() needs them. */
};

struct runs *source_runs(struct source *source);

struct breakdown {
    struct source *source;
    struct grouping grouping;
    struct tally *tally;
    struct labels *labels;
    GHashTable *period_names;
    GPtrArray *rows; /* Of cells: in order of time, then the dearest first. */
    size_t omitted;  /* Rows past the limit. */
};

/* With a `limit` other than 0, only that many of the dearest rows are kept. */
struct breakdown *breakdown_read(struct source *source, struct grouping grouping, size_t limit);
void breakdown_free(struct breakdown *table);

/* A row's value for the grouping's dimension at `place`; null if it has none. */
sb_str breakdown_key(const struct breakdown *table, const struct cell *row, size_t place);

static inline const struct cell *breakdown_row(const struct breakdown *table, size_t index)
{
    return table->rows->pdata[index];
}

#endif
