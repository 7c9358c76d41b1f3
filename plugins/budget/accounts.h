/* What each key has spent in each period, in bounded memory.
 *
 * An account has a fixed size and no name, only a hash: names come with the call
 * or the question at hand. Times here are the books' own (see books.h), so neither
 * an event's date nor the machine's can make an account look old.
 */
#ifndef BUDGET_ACCOUNTS_H
#define BUDGET_ACCOUNTS_H

#include "common/sum_table.h"

#include <signalbus/event-types.h>

/* Thresholds are in hundredths of a percent. */
struct account {
    signed_total spent; /* Picodollars. */
    int32_t unpriced_calls;
    uint32_t last_use;       /* Counts uses of all accounts, and wraps. */
    uint32_t open_until;     /* After that, only late calls are expected. */
    uint16_t announced : 15; /* The highest threshold so far. */
    uint16_t run_ended : 1;
    uint16_t passed_on; /* Its alerts above this threshold can stand for another account's. */
};

/* The owner fills in all but the last two. */
struct accounts {
    struct sum_table *table; /* Of `struct account`, by id. */
    size_t capacity;
    uint64_t limit;  /* Picodollars. */
    int64_t grace_s; /* How long a closed account waits for late calls. */
    int64_t now;
    uint32_t uses;
    uint64_t lost; /* Open accounts that were forgotten for lack of room. */
};

/* `sign` is 1, or -1 to take the call out again. */
void account_charge(struct account *account, const sb_model_call_complete *call, int sign);

/* One of zeros if there is none. */
const struct account *accounts_find(const struct accounts *accounts, uint64_t id);

/* NULL if there is none. It moves no account. */
struct account *accounts_use_existing(struct accounts *accounts, uint64_t id);

/* Finds or adds an account. Adding one may forget or move any of the others. */
struct account *accounts_use(struct accounts *accounts, uint64_t id);

/* Frees the room of expired accounts, once they are a quarter of all. */
void accounts_tidy(struct accounts *accounts);

/* Forgets accounts until the rest fit. */
void accounts_trim(struct accounts *accounts);

/* Makes every threshold alert anew. */
void accounts_forget_alerts(struct accounts *accounts);

#endif
