/* Turns what a table has added up into its rows. For this folder only. */
#ifndef LEDGER_ROWS_H
#define LEDGER_ROWS_H

#include "ledger/breakdown.h"
#include "ledger/tally.h"

/* Chooses the rows and puts them in order. */
void rows_choose(struct breakdown *table, const struct question *question);

/* Orders two series of the table's tally by the text of their keys. */
int rows_compare_keys(const struct breakdown *table, uint32_t first, uint32_t second);

#endif
