/* Puts an account's standing into JSON and into words. */
#ifndef BUDGET_STANDING_H
#define BUDGET_STANDING_H

#include "common/json_writer.h"
#include "subject.h"

struct standing {
    const struct rule *rule;
    const struct subject *subject;
    sb_total spent; /* Picodollars. */
    uint32_t unpriced_calls;
    sb_total provisional; /* In an answer: the part of `spent` whose owner is not known yet. */
};

/* Whether it has spent this share of the limit, in hundredths of a percent. */
bool standing_reaches(const struct standing *standing, unsigned threshold);

#define STANDING_ALERT_FIELDS                                                                      \
    "budget, by, key, period, period_start, period_end, limit_usd, spent_usd, threshold, "         \
    "unpriced_calls, message"

/* Appends a BudgetWarning or, for WHOLE_LIMIT, a BudgetExceeded, in the wire
 * form. A threshold of 0 makes it a warning that `cause` has no price. Alerts
 * with the same `id` are duplicates to the host. */
void standing_write_alert(GString *out, const struct standing *standing, unsigned threshold,
                          const char *id, const sb_model_call_complete *cause);

/* Appends an item of an answer's "budgets". */
void standing_write_answer(struct json_writer *json, const struct standing *standing);

/* Appends the "reason" of an answer that refuses. */
void standing_write_reason(struct json_writer *json, const struct standing *standing);

#endif
