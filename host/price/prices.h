/* Gives each completed call one cost, before the journal. */
#ifndef HOST_PRICE_PRICES_H
#define HOST_PRICE_PRICES_H

#include "config/config.h"
#include "event/event.h"

/* The price file with the config's own rates. Threads may share it. */
struct prices;

/* Reads [prices] and each [price NAME]. The result does not point into `config`. */
struct prices *prices_load(const struct config *config, GError **error);
struct prices *prices_ref(struct prices *prices);
void prices_unref(struct prices *prices);

/* Prices with a bounded cache of model names. For one thread at a time. */
struct pricer;

/* Takes a reference of its own. */
struct pricer *pricer_new(struct prices *prices);
void pricer_free(struct pricer *pricer);

/* Settles the cost of a ModelCallComplete or an AgentRunComplete whose time is
 * set. Text that it puts into the event lives until the next call.
 *
 * A run is never priced from its usage. To have a run's total replaced by the
 * sum of its calls, this copies the total to `reported_cost_picousd`. */
void pricer_apply(struct pricer *pricer, struct event *event);

#endif
