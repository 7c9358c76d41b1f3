/* Reads the argument of --by. */
#ifndef RENDER_BY_H
#define RENDER_BY_H

#include "ledger/grouping.h"

/* Adds the names of a list with commas between. */
bool grouping_parse(struct grouping *grouping, const char *list, GError **error);

/* For a list that is known to be right. */
struct grouping grouping_of(const char *list);

/* The word for a unit, as --by takes it. */
const char *unit_name(enum unit unit);

#endif
