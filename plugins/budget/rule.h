/* A budget as its section defines it: whose spending is limited, and when. */
#ifndef BUDGET_RULE_H
#define BUDGET_RULE_H

#include "common/period.h"

#include <signalbus/plugin.h>
#include <stdbool.h>

enum {
    WHOLE_LIMIT = 10000, /* Thresholds are in hundredths of a percent. */
    MOST_THRESHOLDS = 20,
};

enum by {
    BY_ALL,
    BY_RUN,
    BY_AGENT,
    BY_FIELD, /* The model or the service. */
    BY_LABEL,
};

struct rule {
    const char *name;
    uint64_t limit; /* Picodollars. */
    enum by by;
    const char *by_name;   /* "agent", "labels.team" and so on. */
    const sb_field *field; /* For BY_FIELD and BY_LABEL. */
    const char *period_name;
    bool per_run;   /* The period is a run's whole life, */
    enum unit unit; /* and then this is a day. */
    GTimeZone *zone;
    uint16_t thresholds[MOST_THRESHOLDS + 2]; /* Rising to WHOLE_LIMIT, then 0. */
    size_t max_keys;
};

extern const sb_option rule_options[];

/* After SB_OK, the rule needs rule_clear(). */
sb_status rule_read(const sb_host *host, struct rule *rule);
void rule_clear(struct rule *rule);

/* The number of the period that holds `ts_ns`; 0 if the period is a run. */
static inline int64_t rule_period_of(const struct rule *rule, int64_t ts_ns)
{
    return rule->per_run ? 0 : period_number(rule->zone, rule->unit, ts_ns);
}

/* Whether spend with no agent yet counts against every agent of its service. */
static inline bool rule_counts_by_service(const struct rule *rule)
{
    return rule->by == BY_AGENT && !rule->per_run;
}

#endif
