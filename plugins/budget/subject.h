/* Whose spending an event or a question is about, by a budget's rule. */
#ifndef BUDGET_SUBJECT_H
#define BUDGET_SUBJECT_H

#include "rule.h"

enum {
    MOST_SUBJECTS = 3, /* A run, its parent, and the run at the top. */
};

/* Text that does not apply, or is not known, is empty. */
struct subject {
    sb_str key;
    sb_str run; /* If the period is a run, and `key` is not that run already. */
    sb_str service;
    sb_str trace;
    int64_t ts_ns;
    int64_t period; /* Its number. */
    bool lacks_run; /* The rule needs one, so this has no account. */
    /* The key or the run stands in for one that an amendment may yet bring. */
    bool is_provisional;
};

/* The first is the event's or the asker's own. Any others are the runs above it. */
struct subjects {
    struct subject at[MOST_SUBJECTS];
    size_t count;
};

bool rule_needs_run(const struct rule *rule);

void subjects_of_call(const sb_host *host, const struct rule *rule,
                      const sb_model_call_complete *call, struct subjects *subjects);
void subjects_of_run(const sb_host *host, const struct rule *rule, const sb_agent_run_complete *run,
                     struct subjects *subjects);

/* In a responder, with copies that `texts` owns. There are none if the query does
 * not name all that the rule needs, or `when` excludes it. */
void subjects_of_query(const sb_host *host, const struct rule *rule, int64_t ts_ns,
                       GStringChunk *texts, struct subjects *subjects);

#endif
