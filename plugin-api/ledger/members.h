/* Reads back the JSON objects that the ledger itself stores, such as sets of labels. They
 * have no spaces, and each value is text or a whole number. */
#ifndef LEDGER_MEMBERS_H
#define LEDGER_MEMBERS_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

/* Takes the next member from `rest`, which starts as the whole object, and sets `name` and
 * `value` to their plain text. False at the end, and at anything malformed. */
bool members_next(sb_str *rest, GString *name, GString *value);

#endif
