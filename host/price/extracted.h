/* Reads, by the price file's own extractors, the counts that no built-in rule knew. So new
 * prices can bring a provider's new keys. */
#ifndef HOST_PRICE_EXTRACTED_H
#define HOST_PRICE_EXTRACTED_H

#include "event/usage.h"
#include "price/tariff.h"

/* Replaces each unit that is named by such a key with the counts that the key stands for. Returns
 * the name of the first unit that is still unknown, or null. */
sb_str extracted_apply(const struct tariff *tariff, struct usage_store *store);

#endif
