/* A price file in memory, in the v2 or v3 format of genai-prices. Order matters in every list. */
#ifndef HOST_PRICE_TABLE_H
#define HOST_PRICE_TABLE_H

#include "price/extractor.h"
#include "price/rates.h"
#include "price/rule.h"

/* Rates, and when they hold. Times are in nanoseconds, UTC. */
struct period {
    int64_t since;
    int64_t day_start; /* With `day_end`, a window of each day, which may span midnight. */
    int64_t day_end;
    bool is_daily;
    uint32_t when_count;
    sb_label *when; /* A variant's conditions, which must all be met. */
    struct rates rates;
};

struct model {
    const char *id;
    struct rule match;
    struct period *periods; /* At least one. */
    struct period *variants;
    uint32_t period_count;
    uint32_t variant_count;
    bool always_varies; /* A variant applies to calls with no conditions. */
    bool is_unreadable; /* It uses a rule or constraint that we do not know. */
};

struct provider {
    const char *id;
    struct rule model_match;
    struct rule provider_match;
    const char **fallbacks; /* Ids of providers, up to NULL. May be NULL. */
    struct model *models;
    uint32_t model_count;
    struct extractor *extractors;
    uint32_t extractor_count;
    struct model_index
        *_Atomic index; /* Made by the first search, since most providers get none. */
};

struct table {
    const char *source; /* Where it came from. NULL if it does not say. */
    int64_t date_ns;    /* The start of the day on which it was current. 0 if it does not say. */
    uint64_t digest;    /* Of its text. */
    struct units units;
    struct provider *providers;
    uint32_t provider_count;
    GPtrArray *blocks; /* These two own all that the rest points to. */
    GPtrArray *regexes;
};

/* Checks the whole of `text`; `file` names it in messages. `base` is a JSON object whose `units`
 * stand in for those that the text lacks, as every v2 file does. */
struct table *table_read(sb_str text, const char *file, sb_str base, GError **error);
void table_free(struct table *table);

/* The text of a price file after its byte order mark, if it has one. */
sb_str table_without_mark(sb_str text);

/* The first of its own models that accepts `name`, or NULL. For any thread. */
const struct model *provider_find(const struct provider *provider, sb_str name);

/* NULL if no provider has that id. */
const struct provider *table_provider(const struct table *table, const char *id);

#endif
