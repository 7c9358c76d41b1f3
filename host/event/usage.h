/* A usage with room for what it points to, and the ways to fill it and to ask it. */
#ifndef HOST_EVENT_USAGE_H
#define HOST_EVENT_USAGE_H

#include "common/cost_note.h"

#include <signalbus/event-types.h>
#include <stdbool.h>

/* Keeps any sum of counts far from overflow. */
static const int64_t USAGE_MAX_COUNT = 1000000000000000;
#define USAGE_BAD_COUNT "expected a whole number from 0 to 10^15"
/* The value of a condition that is named after a unit, where it matters that its count was 0. */
#define USAGE_NONE "none"
static const int64_t USAGE_MAX_MILLIONTHS = 1000000000000000000;

enum {
    USAGE_MAX_UNITS = 64,
    USAGE_MAX_CONDITIONS = 8,
    USAGE_MAX_PARTS = 16,
    USAGE_MAX_NAME = 96,  /* Of a unit or a condition, and of a condition's value. */
    USAGE_UNIT_SCALE = 6, /* SB_UNIT_ONE is ten to this power. */
};

/* It points into itself, so do not copy it. */
struct usage_store {
    sb_usage usage;
    size_t text_used;
    bool input_held_cache; /* As it was sent. The cached tokens have been taken out. */
    sb_unit units[USAGE_MAX_UNITS];
    sb_label conditions[USAGE_MAX_CONDITIONS];
    sb_usage_part parts[USAGE_MAX_PARTS];
    char doubt[COST_NOTE_SIZE];
    char text[1024];
};

/* Empties it. */
static inline sb_usage *usage_start(struct usage_store *store)
{
    store->usage = (sb_usage){.size = sizeof(sb_usage)};
    store->text_used = 0;
    store->input_held_cache = false;
    return &store->usage;
}

/* Fills a store with a usage from elsewhere, whose text it borrows. */
void usage_copy(struct usage_store *store, const sb_usage *usage);

/* Keeps the first doubt that it is given. */
void usage_doubt(struct usage_store *store, enum cost_reason reason, sb_str subject);

/* What is past a limit is left out, with a doubt. Text is borrowed. */

/* Adds to the unit of that name, which must be none of sb_usage's own counts. */
void usage_add_unit(struct usage_store *store, sb_str name, int64_t millionths);
void usage_set_condition(struct usage_store *store, sb_str name, sb_str value);
void usage_add_part(struct usage_store *store, const sb_usage_part *part);

/* A copy of the text that lives as long as the store. Null if there is no room. */
sb_str usage_keep_text(struct usage_store *store, sb_str text);

/* In millionths; 0 if it has no such unit. */
int64_t usage_unit(const sb_usage *usage, sb_str name);

/* Null if it has no such condition. */
sb_str usage_condition(const sb_usage *usage, sb_str name);

static inline int64_t usage_all_input(const sb_usage *usage)
{
    return usage->input_tokens + usage->cache_read_tokens + usage->cache_write_tokens;
}

static inline int64_t usage_part_tokens(const sb_usage_part *part)
{
    return part->input_tokens + part->cache_read_tokens + part->cache_write_tokens +
           part->output_tokens;
}

/* Adds a part's counts to the usage's, or with a `sign` of -1 takes them out. */
void usage_add_share(sb_usage *usage, const sb_usage_part *part, int sign);

/* Takes NULL too. */
static inline bool usage_is_doubted_for(const sb_usage *usage, enum cost_reason reason)
{
    return usage && usage->doubt.ptr && cost_note_reason(usage->doubt) == reason;
}

/* Whether its seven counts are all that it says. */
static inline bool usage_is_plain(const sb_usage *usage)
{
    return !(usage->unit_count | usage->condition_count | usage->part_count) && !usage->doubt.ptr;
}

#endif
