/* Reads the argument of --by. */
#ifndef RENDER_BY_H
#define RENDER_BY_H

#include "ledger/grouping.h"

/* Adds the names of a list with commas between. */
bool grouping_parse(struct grouping *grouping, const char *list, GError **error);

/* As suggest_advice(), but a word that is like none of the names is taken for a label's. */
char *by_advice(const char *word, const char *const *names);

#endif
