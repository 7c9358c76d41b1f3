/* One report: its total, its tables, and what a reader has to know about them. */
#ifndef HOST_REPORT_REPORT_H
#define HOST_REPORT_REPORT_H

#include "ledger/breakdown.h"
#include "price/prices.h"
#include "report/by.h"
#include "report/listing.h"

struct report_query {
    struct grouping grouping; /* Empty for the overview. */
    size_t top;               /* The most rows in a table; 0 for the default. */
    bool is_for_people;

    /* Each of these may be NULL. */
    const struct prices *prices;
    const struct ledger_prices
        *ledger_prices; /* The same, for calls that are stored as unpriced. */
    const GError *prices_error;
    const struct repricing *recomputed;
};

struct chapter {
    const char *name; /* For programs. */
    char *title;
    struct breakdown *table;
};

struct report {
    struct ledger_reader *reader;
    bool is_overview;
    bool is_empty;
    struct span seen;          /* From the first entry to just after the last. */
    struct breakdown *overall; /* Grouped by nothing. */
    const struct cell *total;
    GArray *chapters;
    GPtrArray *listings;
    GPtrArray *notes; /* Plain sentences, with no text from events. */
};

/* A failure shows at ledger_end(). */
void report_read(struct report *report, struct ledger_reader *reader,
                 const struct report_query *query);
void report_clear(struct report *report);

/* The finest unit, from `finest` on, that cuts the entries into about `most` periods or fewer. */
enum unit report_unit(const struct report *report, enum unit finest, int64_t most);

/* Such as "2026-12-01 00:00 to 2026-12-31 23:59, UTC". Free it. */
char *report_describe_span(const struct report *report);

/* The formats. Each appends to `out`, and calls report_drain() as it goes. */
bool report_write_table(struct report *report, GString *out, GError **error);
bool report_write_json(struct report *report, GString *out, GError **error);
bool report_write_csv(struct report *report, GString *out, GError **error);
bool report_write_html(struct report *report, GString *out, GError **error);

/* Moves what `out` holds to stdout, if that is `least` bytes or more. */
void report_drain(GString *out, size_t least);

enum {
    DRAIN_BYTES = 64 << 10
};

#endif
