/* One report: its total, its tables, and what a reader has to know about them. */
#ifndef RENDER_REPORT_H
#define RENDER_REPORT_H

#include "ledger/comparison.h"
#include "ledger/timeline.h"
#include "render/by.h"
#include "render/listing.h"

#include <stdio.h>

struct prices;

struct report_query {
    struct grouping grouping; /* Empty for the overview. */
    size_t top;               /* The most rows in a table; 0 for the default. */
    bool is_for_people;
    FILE *sink; /* Where a long text goes while it is written. NULL keeps it all in memory. */

    bool compares; /* With the span before. The reader's must have a start and an end. */

    /* Each of these may be NULL. */
    const char *where; /* The reader's filter, as it was typed. */
    const char *run;   /* For a report of one run; see timeline_read(). */
    const char *service;
    const struct prices *prices;
    /* With `prices`: a sentence to free if they are too old for that call, else NULL. */
    char *(*age_warning)(const struct prices *prices, int64_t newest_call_ns);
    const struct ledger_prices
        *ledger_prices; /* The same, for calls that are stored as unpriced. */
    const GError *prices_error;
    const struct repricing *recomputed;
};

struct chapter {
    const char *name; /* For programs. */
    char *title;
    struct breakdown *table;
    struct comparison *comparison; /* If it is not NULL, `table` is its own. */
};

struct report {
    struct ledger_reader *reader;
    FILE *sink;
    bool is_overview;
    bool is_empty;
    struct span seen;          /* From the first entry to just after the last. */
    struct breakdown *overall; /* Grouped by nothing. */
    const struct cell *total;
    GArray *chapters;
    GPtrArray *listings;
    GPtrArray *notes; /* Plain sentences. What is between backticks is a command. */

    /* Each of these may be NULL. */
    const char *where;
    struct comparison *change; /* Of the total. */
    struct timeline *timeline; /* With it there are no chapters, and no `overall`. */
    struct listing *steps;
};

static inline struct chapter *report_chapter(const struct report *report, size_t index)
{
    return &g_array_index(report->chapters, struct chapter, index);
}

/* A failure shows at ledger_end(). */
void report_read(struct report *report, struct ledger_reader *reader,
                 const struct report_query *query);
void report_clear(struct report *report);

/* The finest unit, from `finest` on, that cuts the entries into about `most` periods or fewer. */
enum unit report_unit(const struct report *report, enum unit finest, int64_t most);

/* Such as "2026-11-01 00:00 to 2026-11-30 23:59". Free it. */
char *report_describe_earlier(const struct report *report);

/* With the filter, if there is one. Such as "2026-12-01 00:00 to 2026-12-31 23:59, UTC". Free it.
 */
char *report_describe_span(const struct report *report);

/* Formats. Each appends to `out`, and calls report_drain() as it goes. */
void report_write_csv(struct report *report, GString *out);
void report_write_html(struct report *report, GString *out);

/* Moves what `out` holds to the report's sink, if there is one and the text has grown long. */
void report_drain(const struct report *report, GString *out);

#endif
