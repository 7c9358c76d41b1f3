/* The documented views, which people query with their own SQL. */
#ifndef LEDGER_VIEWS_H
#define LEDGER_VIEWS_H

#include "ledger/db.h"

/* Needs a write transaction. */
void views_replace(struct db *db);

#endif
