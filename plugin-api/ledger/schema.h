/* The ledger's tables and views, and opening a file that holds them. */
#ifndef LEDGER_SCHEMA_H
#define LEDGER_SCHEMA_H

#include "ledger/db.h"

/* Values of entry.kind. */
enum entry_kind {
    ENTRY_CALL = 0,
    ENTRY_FAILED_CALL = 1,
    ENTRY_TOOL = 2,
    ENTRY_RUN = 3,
};

/* Values of entry.has_usage, which is otherwise null. */
enum {
    USAGE_SURE = 1,
    USAGE_UNSURE = 2
};

#define NS_PER_DAY INT64_C(86400000000000)

/* Every time zone's days start on a quarter of an hour, so no summary crosses one. */
#define QUARTER_NS 900000000000

/* Refuses a file that is neither empty nor a ledger of this format. Changes nothing on disk. */
bool schema_check(const char *path, GError **error);

/* Opens a ledger, creating it, readable by its owner alone, if it is missing or empty. */
struct db *schema_open_or_create(const char *path, GError **error);

/* Opens a ledger that exists. */
struct db *schema_open(const char *path, GError **error);

#endif
