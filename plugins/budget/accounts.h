/* What each key has spent in each period, in bounded memory.
 *
 * An account has a fixed size and no name, only a hash, so that saving is one
 * copy: names come with the call or the question at hand. Age is measured by
 * the host's clock and by arrival, never by event time, so no event's date can
 * make other accounts look old.
 */
#ifndef BUDGET_ACCOUNTS_H
#define BUDGET_ACCOUNTS_H

#include <signalbus/text.h>
#include <stdbool.h>

struct account {
    uint64_t id;
    uint64_t spent_low; /* Picodollars; see account_spent(). */
    uint16_t spent_high;
    uint16_t announced : 15; /* The highest threshold so far, in hundredths of a percent. */
    uint16_t run_ended : 1;
    uint32_t unpriced_calls;
    uint32_t last_use;   /* Counts uses of all accounts, and wraps. */
    uint32_t open_until; /* Seconds since 1970. After that, only late calls are expected. */
};

struct accounts;

static inline sb_total account_spent(const struct account *account)
{
    return (sb_total)account->spent_high << 64 | account->spent_low;
}

void account_charge(struct account *account, const sb_model_call_complete *call);

struct accounts *accounts_new(size_t capacity, uint64_t limit_picousd);
void accounts_free(struct accounts *accounts);

/* NULL if there is none. */
const struct account *accounts_find(const struct accounts *accounts, uint64_t id);

/* Finds or adds an account. Adding one may forget or move any of the others. */
struct account *accounts_use(struct accounts *accounts, uint64_t id, int64_t now);

/* Forgets the accounts that closed before this time. */
void accounts_expire(struct accounts *accounts, int64_t closed_before);

/* How many open accounts were forgotten for lack of room, since the last call. */
uint64_t accounts_take_lost(struct accounts *accounts);

/* Appends the saved form. */
void accounts_save(const struct accounts *accounts, GString *out);

/* False for another format. Under a new limit, thresholds are announced anew. */
bool accounts_load(struct accounts *accounts, sb_str saved, int64_t now);

#endif
