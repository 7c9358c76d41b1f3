/* Gives each completed call one cost, before the journal. */
#ifndef HOST_PRICE_PRICES_H
#define HOST_PRICE_PRICES_H

#include "config/config.h"
#include "event/event.h"

/* The price file with the config's own rates. Threads may share it. */
struct prices;

/* Reads [prices] and each [price NAME]. The result does not point into `config`.
 * The table is `file` if that is set, else the newer of the installed one and the bundled one. */
struct prices *prices_load(const struct config *config, GError **error);
struct prices *prices_ref(struct prices *prices);
void prices_unref(struct prices *prices);

/* The same with a table of the caller's, which it takes over. */
struct table;
struct prices *prices_load_with(const struct config *config, struct table *table, GError **error);

/* The config's part of `old`, with the table that `signalbus prices update` has installed. */
struct prices *prices_with_installed(const struct prices *old, const char *state_dir,
                                     GError **error);

/* Lets another process load the same prices. */
GBytes *prices_pack(const struct prices *prices);
struct prices *prices_unpack(GBytes *packed, GError **error);

/* Changes with the table and with the config's part. Never 0. */
uint64_t prices_digest(const struct prices *prices);

/* Where the table came from, and the start of the day on which it was current. */
const char *prices_source(const struct prices *prices);
int64_t prices_date_ns(const struct prices *prices);

/* A sentence with the cure if the table is over 30 days older than that call, else NULL. Free it.
 */
char *prices_age_warning(const struct prices *prices, int64_t newest_call_ns);

/* Prices with a bounded cache of model names. For one thread at a time. */
struct pricer;

/* Takes a reference of its own. */
struct pricer *pricer_new(struct prices *prices);
void pricer_free(struct pricer *pricer);

/* Stops its warnings about models with no price. */
void pricer_silence(struct pricer *pricer);

/* Settles the cost of a ModelCallComplete or an AgentRunComplete whose time is
 * set. Text that it puts into the event lives until the next call.
 *
 * A run is never priced from its usage. To have a run's total replaced by the
 * sum of its calls, this copies the total to `reported_cost_picousd`. */
void pricer_apply(struct pricer *pricer, struct event *event);

#endif
