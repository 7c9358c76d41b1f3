/* A span or a log record as either encoding's reader leaves it: its ids and
 * times, and the few attributes that a dialect knows. It points into the request. */
#ifndef HOST_OTLP_ITEM_H
#define HOST_OTLP_ITEM_H

#include "event/usage_keys.h"
#include "otlp/dialects.h"
#include "otlp/options.h"

#include <stdbool.h>

enum {
    STATUS_UNSET = 0,
    STATUS_ERROR = 2,
    ITEM_MAX_USAGE = 64,
    ITEM_MAX_LOOSE = 16
};

/* An attribute's value. An array stands for its first element. */
struct any {
    enum {
        ANY_NONE,
        ANY_TEXT,
        ANY_INT, /* Also a truth value. */
        ANY_DOUBLE
    } kind;
    union {
        sb_str text; /* Not yet known to be UTF-8. */
        int64_t integer;
        double real;
    };
};

uint64_t any_hash(sb_str key, const struct any *value);

struct usage_attribute {
    const struct usage_key *row; /* NULL if no rule knows it. */
    sb_str key;                  /* Without its prefix. Not yet known to be UTF-8. */
    struct any value;
};

struct ids {
    uint8_t trace[16];
    uint8_t span[8];
    uint8_t parent[8];
};

struct item {
    bool is_log;
    bool has_bad_id;
    bool has_mark_key;       /* Even one whose value means nothing to us. */
    bool has_foreign_count;  /* An attribute that no dialect knows seems to count tokens. */
    bool usage_is_loose;     /* It is made of such attributes. */
    bool usage_is_of_events; /* The next two matter only with this. */
    bool events_have_reply;  /* The counts are as the provider gave them. */
    bool events_differ_in_input;
    struct ids ids; /* Zero where there is none. */
    const struct options *options;
    sb_str scope;
    sb_str name;
    sb_str body; /* A log record's. It may be a prompt, so it is only compared. */
    sb_str exception_type;
    uint64_t start_ns;
    uint64_t end_ns; /* For a log record, its time. */
    uint64_t observed_ns;
    uint64_t status;
    uint64_t digest; /* Of all a log record's attributes. */
    const struct mark *mark;
    uint64_t given;       /* A bit for each fact. The rest is unset without it. */
    uint32_t usage_count; /* With those that found no room. */
    uint32_t loose_count;
    uint32_t labels_given; /* A bit for each rule of the options. */

    uint8_t ranks[FACT_COUNT];
    struct any facts[FACT_COUNT];
    struct any labels[OPTIONS_MAX_LABELS];
    struct usage_attribute usage[ITEM_MAX_USAGE];
    struct usage_attribute loose[ITEM_MAX_LOOSE]; /* Counts under a prefix of no known dialect. */
};

void item_init(struct item *item, bool is_log, sb_str scope, const struct options *options);

/* Copies `bytes` to one of item.ids, or marks the item as bad. */
static inline void item_set_id(struct item *item, uint8_t *id, size_t size, sb_str bytes)
{
    if (bytes.len == size)
        memcpy(id, bytes.ptr, size);
    else
        item->has_bad_id |= bytes.len > 0;
}

/* Whether item_add() has any use for the attribute: its rank, or 0. */
unsigned item_rank(struct item *item, sb_str key);
void item_add(struct item *item, unsigned rank, sb_str key, const struct any *value);

/* Takes an attribute of one of a span's events, for the type of an exception, the model, the
 * response id, and the usage of a span that has none of its own. */
void item_add_from_event(struct item *item, sb_str key, const struct any *value);

/* Takes a log record's own field for what may also come as the attribute event.name. */
void item_set_event_name(struct item *item, sb_str name);

/* Call it after the last attribute. Loose counts and the body then stand in for what it lacks. */
void item_finish(struct item *item);

/* The attribute that a fact, which the item must have, came from. */
sb_str item_key(const struct item *item, enum fact fact);

/* Whether it succeeded sooner than any model answers. */
bool item_is_instant(const struct item *item);

/* Whether it counts input or output tokens. */
bool item_has_tokens(const struct item *item);

static inline bool item_has(const struct item *item, enum fact fact)
{
    return item->given >> fact & 1;
}

/* Null if the fact is missing or is no text. */
static inline sb_str item_text(const struct item *item, enum fact fact)
{
    return item_has(item, fact) && item->facts[fact].kind == ANY_TEXT ? item->facts[fact].text
                                                                      : (sb_str){0};
}

/* The fact times 10^scale, also from text. False if it is missing, negative or no number. */
bool item_number(const struct item *item, enum fact fact, int scale, int64_t *number);

bool item_is_positive(const struct item *item, enum fact fact);

#endif
