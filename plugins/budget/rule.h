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
    BY_FIELD,
};

struct rule {
    const char *name;
    uint64_t limit; /* Picodollars. */
    enum by by;
    const char *by_name;   /* "agent", "labels.team" and so on. */
    const sb_field *field; /* For BY_FIELD. */
    const char *period_name;
    bool per_run;   /* The period is a run's whole life, */
    enum unit unit; /* and then this is a day. */
    GTimeZone *zone;
    uint16_t thresholds[MOST_THRESHOLDS + 2]; /* Rising to WHOLE_LIMIT, then 0. */
    size_t max_keys;
};

/* Whose spending, and when. Text that does not apply, or is not known, is empty. */
struct subject {
    sb_str key;
    sb_str run; /* If the period is a run, and `key` is not that run already. */
    int64_t ts_ns;
};

extern const sb_option rule_options[];

/* After SB_OK, the rule needs rule_clear(). */
sb_status rule_read(const sb_host *host, struct rule *rule);
void rule_clear(struct rule *rule);

/* For a ModelCallComplete or an AgentRunComplete. False if the rule needs a
 * run and the event names none. */
bool rule_subject_of_event(const sb_host *host, const struct rule *rule, const sb_event *event,
                           struct subject *subject);

/* In a responder: fills in all but the time, with copies that `texts` owns.
 * False if the query does not name all that the rule needs, or `when` excludes it. */
bool rule_subject_of_query(const sb_host *host, const struct rule *rule, GStringChunk *texts,
                           struct subject *subject);

#endif
