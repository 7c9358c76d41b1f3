/* What can be counted and billed, as the price file defines it.
 *
 * A unit is a set of dimensions, such as direction=input and modality=audio. It
 * includes each unit that has all of its dimensions and more. */
#ifndef HOST_PRICE_UNITS_H
#define HOST_PRICE_UNITS_H

#include <signalbus/format.h>
#include <stdbool.h>

enum {
    MOST_UNITS = 256,
    MOST_DIMENSIONS = 128, /* Distinct pairs of key and value. */
};

struct unit {
    sb_str name;         /* input_audio_tokens */
    sb_str price_key;    /* input_audio_mtok */
    int64_t per;         /* How many of it a rate is for. */
    sb_total dimensions; /* A bit for each pair of key and value. */
    sb_total excluded;   /* The pairs that give one of its keys another value. */
    int depth;           /* The number of its dimensions. */
    bool is_tokens;
    bool may_go_uncounted; /* Many producers count it only inside a wider unit. */
};

/* The units that sb_usage has fields for, and the call itself. */
enum core_unit {
    UNIT_INPUT,
    UNIT_OUTPUT,
    UNIT_CACHE_READ,
    UNIT_CACHE_WRITE,
    UNIT_CACHE_WRITE_5M,
    UNIT_CACHE_WRITE_1H,
    UNIT_REASONING,
    UNIT_SEARCHES,
    UNIT_REQUESTS,
    CORE_UNITS
};

struct units {
    struct unit *of;
    uint32_t count;
    const struct unit *core[CORE_UNITS];
};

/* Also true of a unit and itself. */
static inline bool unit_includes(const struct unit *whole, const struct unit *part)
{
    return (whole->dimensions & ~part->dimensions) == 0;
}

/* Whether nothing can be counted in both. */
static inline bool units_are_disjoint(const struct unit *a, const struct unit *b)
{
    return (a->excluded & b->dimensions) != 0;
}

/* Whether they may share some of what they count, and neither includes the other. */
static inline bool units_cross(const struct unit *a, const struct unit *b)
{
    return !units_are_disjoint(a, b) && !unit_includes(a, b) && !unit_includes(b, a);
}

/* Each returns NULL if there is no such unit. */
const struct unit *units_find(const struct units *units, sb_str name);
const struct unit *units_find_price_key(const struct units *units, sb_str key);
const struct unit *units_find_dimensions(const struct units *units, sb_total dimensions);

/* Sets `core`, and the flags of each unit. Returns the name of a core unit that is missing, or
 * NULL. */
const char *units_index(struct units *units);

/* The shortest key for the unit's rate in a [price NAME] section. */
sb_str unit_config_key(const struct unit *unit);

#endif
