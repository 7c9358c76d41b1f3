/* The one conversion of usage, for native events and OTLP alike. A reader starts a reading,
 * hands it each value that the producer sent, and settles it into counts that do not overlap.
 *
 * No number is passed over: one that no rule knows is kept as a unit under its key, for the
 * prices to know or to doubt. */
#ifndef HOST_EVENT_USAGE_READING_H
#define HOST_EVENT_USAGE_READING_H

#include "common/decimal.h"
#include "event/usage.h"
#include "event/usage_keys.h"

/* Whether a producer's input count includes cached tokens. */
enum cache_rule {
    CACHE_RULE_BY_KEYS,
    CACHE_RULE_USUALLY_INSIDE, /* Unless its total shows otherwise. */
    CACHE_RULE_INSIDE,
    CACHE_RULE_BESIDE,
};

/* The numbers of one usage object, as they were sent. */
struct usage_numbers {
    uint64_t given; /* A bit for each meaning. Without it, the value is not set. */
    uint64_t firm;  /* Those that came from a key with no SIGN_ECHO. */
    unsigned signs;
    bool has_iterations;     /* The store's parts are to be added to these numbers. */
    int64_t repeated_tokens; /* Of the iterations that these numbers include. */
    int64_t lesser_output;   /* If two keys gave the output differently; otherwise 0. */
    int64_t values[MEANS_NUMBERS];
};

struct usage_reading {
    struct usage_store *store;
    sb_str provider; /* These two may be null. */
    sb_str model;
    sb_str set_provider; /* The one that a transform will give the call, or null. */
    enum cache_rule cache_rule;
    const char *cause; /* Why a count was unreadable, or NULL. */

    sb_str tier; /* Null if none was named. The next three are set by usage_settle(). */
    int64_t picousd;
    bool cost_is_estimate;
    bool is_from_raw;

    struct usage_numbers own;
    struct usage_numbers raw; /* Of the provider's object, where a framework passes it on. */
};

/* A key, and the keys of the objects around it. */
struct usage_path {
    const struct usage_path *outer;
    sb_str name;
};

static inline void usage_numbers_start(struct usage_numbers *numbers)
{
    memset(numbers, 0, offsetof(struct usage_numbers, values));
}

static inline bool usage_has(const struct usage_numbers *numbers, enum meaning meaning)
{
    return numbers->given >> meaning & 1;
}

static inline int64_t usage_number(const struct usage_numbers *numbers, enum meaning meaning)
{
    return usage_has(numbers, meaning) ? numbers->values[meaning] : 0;
}

/* Empties the store too. */
void usage_reading_start(struct usage_reading *reading, struct usage_store *store, sb_str provider,
                         sb_str model);

/* Each takes the value of one key, whose row is NULL if no rule knows it. Text may spell a
 * number, and must live as long as the store. */
void usage_take_number(struct usage_reading *reading, struct usage_numbers *numbers,
                       const struct usage_key *row, const struct usage_path *path,
                       struct decimal number);
void usage_take_text(struct usage_reading *reading, struct usage_numbers *numbers,
                     const struct usage_key *row, const struct usage_path *path, sb_str text);

/* Doubts the usage because of this key. */
void usage_doubt_key(struct usage_reading *reading, enum cost_reason reason,
                     const struct usage_path *path);

/* Sets the seven counts of `usage` from one object's numbers. Returns the name of a count that
 * contradicted another, or NULL. */
const char *usage_separate(const struct usage_reading *reading, const struct usage_numbers *numbers,
                           enum cache_rule rule, sb_usage *usage);

/* Finishes the store's usage. False if the producer sent no count. */
bool usage_settle(struct usage_reading *reading);

/* Whether `name`, which may be null, has `word` in it, in any case. `word` is in lower case. */
bool usage_mentions(sb_str name, const char *word);

#endif
