/* All that a budget keeps: its accounts, the rule that they were counted by, and a clock.
 *
 * That clock counts the seconds for which the budget has run. It cannot be set, so a
 * machine's clock that jumps ages nothing.
 */
#ifndef BUDGET_BOOKS_H
#define BUDGET_BOOKS_H

#include "accounts.h"
#include "subject.h"

struct books {
    struct rule rule;
    struct accounts accounts;
    struct accounts waiting; /* Spend that may yet move, a second time, by trace or run. */
    uint64_t seed;           /* Differs with `by` and `period`. */
    uint32_t edition;        /* Rises when alerts start anew, so that they get new ids. */
    int64_t fresh_since_ns;  /* Earlier calls may be missing from some sums; else 0. */
    int64_t present;         /* The number of the period that the machine's clock is in. */

    struct sum_table *heading;
    int64_t wall_s;
    int64_t uptime_s;
    int64_t tidy_at;
};

/* Reads the options and the saved state. After SB_OK, they need books_close(). */
sb_status books_open(const sb_host *host, struct books *books);
void books_close(struct books *books);
void books_save(const sb_host *host, struct books *books);

/* Call it before each use of the accounts. */
void books_read_clock(struct books *books);

/* The ids of accounts. Saved sums depend on these values. */
uint64_t books_account_id(const struct books *books, const struct subject *subject);
/* In `accounts`: the provisional spend of the subject's service. */
uint64_t books_service_id(const struct books *books, const struct subject *subject);
/* In `waiting`: the provisional spend of its trace. */
uint64_t books_trace_id(const struct books *books, const struct subject *subject);
/* In `waiting`: what that trace's sub-agents spent, which ended while it had provisional spend. */
uint64_t books_delegated_id(const struct books *books, const struct subject *subject);
/* In `waiting`: the calls of a run that lack the label, in the service and period of `event`. */
uint64_t books_unlabelled_id(const struct books *books, const sb_event *event, sb_str run);
/* In `accounts`: the mark that unpriced calls were announced in the period of `ts_ns`. */
uint64_t books_unpriced_id(const struct books *books, int64_t ts_ns);

#endif
