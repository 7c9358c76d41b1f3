/* What a table's rows are grouped by. */
#ifndef LEDGER_GROUPING_H
#define LEDGER_GROUPING_H

#include "common/period.h"

/* The first four are the values of `enum unit`. */
enum dimension {
    BY_HOUR,
    BY_DAY,
    BY_WEEK,
    BY_MONTH,
    BY_MODEL,
    BY_AGENT,
    BY_RUN,
    BY_TOOL,
    BY_SERVICE,
    BY_PROVIDER,
    BY_COST_SOURCE,
    BY_LABEL,
    BY_COST_NOTE, /* Of guessed and unpriced calls only. */
    DIMENSIONS
};

enum {
    MOST_DIMENSIONS = 12
};

#define LABEL_PREFIX "labels."

struct by {
    enum dimension dimension;
    const char *name; /* Such as "model" or "labels.team". It lives for ever. */
};

struct grouping {
    struct by by[MOST_DIMENSIONS];
    size_t count;
};

/* The names of the dimensions up to BY_LABEL, as --by takes them, and then NULL. */
extern const char *const dimension_names[];

/* Reads one name, such as "model" or "labels.team". False if it is none. */
bool dimension_parse(const char *name, struct by *by);

/* Refuses what it has already, a second unit of time, and one too many. */
bool grouping_add(struct grouping *grouping, struct by by, GError **error);

/* For a list of names with commas between, which is known to be right. */
struct grouping grouping_of(const char *list);

static inline const char *unit_name(enum unit unit)
{
    return dimension_names[unit];
}

bool grouping_has(const struct grouping *grouping, enum dimension dimension);

/* Whether it has what only model calls have. */
bool grouping_is_of_calls(const struct grouping *grouping);

/* Whether it has a unit of time, and which. */
bool grouping_unit(const struct grouping *grouping, enum unit *unit);

#endif
