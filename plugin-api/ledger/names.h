/* The dictionary of text that repeats: models, tools, agents, sets of labels and so on. */
#ifndef LEDGER_NAMES_H
#define LEDGER_NAMES_H

#include "ledger/db.h"

/* A bounded cache. Free it after a rollback, and when another connection has written. */
struct name_cache;

struct name_cache *names_new(struct db *db);
void names_free(struct name_cache *names);

/* The id of `text`, added if it is new; 0 for null or "". The name is kept for
 * as long as entries of the time `ts_ns` are. Needs a write transaction. */
int64_t names_id(struct name_cache *names, sb_str text, int64_t ts_ns);

/* For readers: the id of `text` or, if the file lacks it, a negative one that only `names` knows.
 */
int64_t names_id_for_reading(struct name_cache *names, sb_str text);

/* The text of an id, null for 0. It lives as long as `names`. */
sb_str names_text(struct name_cache *names, int64_t id);

#endif
