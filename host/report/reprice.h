/* Prices the calls that were recorded without a price. No other entry changes. */
#ifndef HOST_REPORT_REPRICE_H
#define HOST_REPORT_REPRICE_H

#include "common/period.h"
#include "ledger/db.h"
#include "price/prices.h"

/* Uses each call's own time, and logs what it did. It works in short
 * transactions, so a daemon can go on writing, and it can be run again. */
bool reprice(struct db *db, struct prices *prices, struct span span, GError **error);

#endif
