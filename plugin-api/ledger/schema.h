/* The ledger's tables, and opening a file that holds them. */
#ifndef LEDGER_SCHEMA_H
#define LEDGER_SCHEMA_H

#include "ledger/db.h"

/* Values of entry.kind. */
enum entry_kind {
    ENTRY_CALL = 0,
    ENTRY_FAILED_CALL = 1,
    ENTRY_TOOL = 2,
    ENTRY_RUN = 3,
    ENTRY_WITHDRAWN = 4, /* By an amendment. It counts for nothing. */
};

/* Bits of entry.flags. */
enum entry_flag {
    ENTRY_USAGE_SURE = 1,
    ENTRY_USAGE_UNSURE = 2,
    ENTRY_HAS_USAGE = ENTRY_USAGE_SURE | ENTRY_USAGE_UNSURE,
    ENTRY_REPRICED = 4,    /* Its cost has changed since the host added up its run. */
    ENTRY_ESTIMATE = 8,    /* The producer's figure is a client's estimate. */
    ENTRY_HAS_PARENT = 16, /* For a call, where format 1 has another number in parent_run. */
};

/* From this bit up, entry.flags is the revision of the entry's last amendment. */
#define ENTRY_REVISION_SHIFT 8

#define NS_PER_DAY INT64_C(86400000000000)

/* Every time zone's days start on a quarter of an hour, so no summary crosses one. */
#define QUARTER_NS 900000000000

/* Refuses a file that is neither empty nor a ledger of a known format. Changes nothing on disk. */
bool schema_check(const char *path, GError **error);

/* Opens a ledger and migrates it. One that is missing or empty is created, readable by its
 * owner alone. */
struct db *schema_open_or_create(const char *path, GError **error);

/* Opens a ledger that exists, in whichever known format it has. It may be read-only. */
struct db *schema_open(const char *path, GError **error);

/* The same for a file that nobody writes. It makes no files beside it. */
struct db *schema_open_at_rest(const char *path, GError **error);

/* Brings it to today's format in one short transaction. A failure shows at db_end(). */
void schema_migrate(struct db *db);

/* Starts a transaction in which any known format reads as today's. */
void schema_begin_reading(struct db *db);

#endif
