/* Reads the argument of --by. */
#ifndef RENDER_BY_H
#define RENDER_BY_H

#include "ledger/grouping.h"

/* Adds the names of a list with commas between. */
bool grouping_parse(struct grouping *grouping, const char *list, GError **error);

#endif
