/* A digest as an event, with its figures as fields and as a message. */
#ifndef DIGEST_WRITE_H
#define DIGEST_WRITE_H

#include "figures.h"

#define DIGEST_TYPE "SpendDigest"
#define DIGEST_FIELDS                                                                              \
    "digest, period, date, from, to, spend_usd, previous_spend_usd, change_percent, calls, "       \
    "previous_calls, unpriced_calls, unpriced_models, guessed_calls, changes, month, "             \
    "month_spend_usd, daily_rate_usd, month_end_usd, message"

/* Appends it in the wire form. Its id depends on the instance, the period and `round` alone. */
void write_digest(GString *out, const struct figures *figures, const char *instance,
                  uint64_t round);

#endif
