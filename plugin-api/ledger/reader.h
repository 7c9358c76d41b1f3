/* One consistent view of a span of a ledger, which all queries read through. It
 * holds up no writer. For one thread at a time. */
#ifndef LEDGER_READER_H
#define LEDGER_READER_H

#include "ledger/cell.h"
#include "ledger/filter.h"
#include "ledger/late.h"

struct ledger_reader {
    struct db *db;
    struct name_cache *names;
    GTimeZone *zone;
    struct span span;
    struct late_costs *late;      /* May be NULL. */
    struct ledger_filter *filter; /* May be NULL. */
    GPtrArray *stretches;
    bool (*is_cancelled)(void *data);
    void *cancel_data;
    bool is_twin; /* See twin.h. */
};

/* Starts the read transaction. `db` and `zone` must outlive the reader. */
struct ledger_reader *ledger_begin(struct db *db, GTimeZone *zone, struct span span);

/* Frees the reader. False if any query failed, and so gave too little. */
bool ledger_end(struct ledger_reader *reader, GError **error);

static inline bool ledger_has_failed(const struct ledger_reader *reader)
{
    return reader->db->error != NULL;
}

/* Has later queries count only the entries that pass `filter`, which must outlive the reader. */
void ledger_use_filter(struct ledger_reader *reader, struct ledger_filter *filter);

/* Has queries ask `is_cancelled` after each block, and fail with SQLITE_INTERRUPT once it
 * says so. Two threads may ask at once: it may look at a clock, or at an atomic flag. */
void ledger_cancel_when(struct ledger_reader *reader, bool (*is_cancelled)(void *data), void *data);

/* The names of the labels in use, sorted; of very many sets of labels, only a sample. */
GStrv ledger_label_names(const struct ledger_reader *reader);

bool ledger_has_label(const struct ledger_reader *reader, const char *name);

/* Has later queries count the calls that are stored as unpriced at `prices`, which must outlive
 * the reader and never fail. */
void ledger_use_prices(struct ledger_reader *reader, const struct ledger_prices *prices);

/* False once a query has failed or has been cancelled. */
bool ledger_goes_on(const struct ledger_reader *reader);

/* From the span's first entry to just after its last; empty if it has none. */
struct span ledger_extent(const struct ledger_reader *reader);

/* The time of the first entry from `from_ns` on; INT64_MAX if there is none. */
int64_t ledger_next_time(const struct ledger_reader *reader, int64_t from_ns);

/* When the ledger begins: as ledger_next_time() from 0, but it passes over entries from a clock
 * that was not set, unless there are no others. */
int64_t ledger_first_time(const struct ledger_reader *reader);

/* The time of the span's last completed model call; 0 if it has none. */
int64_t ledger_last_call_time(const struct ledger_reader *reader);

/* The time before which retention has removed entries; 0 if it has removed none. */
int64_t ledger_removed_before(const struct ledger_reader *reader);

#endif
