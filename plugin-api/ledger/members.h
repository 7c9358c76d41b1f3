/* Reads back the JSON objects that the ledger itself stores, such as sets of labels. They
 * have no spaces between their parts. */
#ifndef LEDGER_MEMBERS_H
#define LEDGER_MEMBERS_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

/* Takes the next member from `rest`, which starts as the whole object, and sets `name` and
 * `value` to their plain text; a value that is not a string stays JSON. False at the end. */
bool members_next(sb_str *rest, GString *name, GString *value);

/* The same for the next element of an array. */
bool members_next_element(sb_str *rest, GString *value);

#endif
