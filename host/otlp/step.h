/* A step is what one span or log record means, whatever its dialect. */
#ifndef HOST_OTLP_STEP_H
#define HOST_OTLP_STEP_H

#include "otlp/item.h"

#include <signalbus/event-types.h>

/* What the steps of one resource share, unless they have labels of their own. */
struct origin {
    sb_str service;
    uint64_t seed; /* A hash of the service. */
    char process[2 * sizeof(uint64_t)];
    uint32_t label_count;
    sb_label labels[];
};

/* How much a model call's step says about its tokens, from least to most. */
enum usage_grade {
    USAGE_MISSING,
    USAGE_UNSURE,
    USAGE_SURE
};

/* Why an item is what it is. explain.c has the words for each. */
enum rule {
    RULE_UNKNOWN,
    RULE_MARK,
    RULE_NAMES_TOOL,
    RULE_COUNTS,
    RULE_AGENT_COUNTS,
    RULE_LLM_STEP,
    RULE_OWN_EVENTS,
    RULE_IN_TOTAL,
    RULE_CACHE_HIT,
    RULE_NO_OUTCOME,
    RULE_NO_REPLY,
    RULE_STREAM_EVENT,
    RULE_STOCK_WRAPPER,
    RULE_INNER,
    RULE_NAMED_AS_AGENT,
    RULE_UNNAMED_AGENT,
    RULE_FRAMEWORK,
    RULE_BAD_ID,
    RULE_RELAYED,
};

/* Its text lives as long as its request. */
struct step {
    const struct origin *origin;
    sb_str library;
    sb_str process;
    struct ids ids;
    uint64_t key; /* Names its span, or else its log record, within the service. */
    int64_t start_ns;
    int64_t end_ns; /* 0 if it has no time. */
    enum role role;
    enum rule rule;
    unsigned quirks;
    bool is_log;
    bool in_trace; /* It is a span, or tells of one. */
    bool failed;
    bool has_unread_counts; /* It counts tokens, but no rule makes it a model call. */

    /* Its run has `run_id` if that is set, or else the id `run_key` if that is. */
    sb_str run_id;
    uint64_t run_key;
    sb_str agent_name;
    sb_str session_id; /* A CLI's. It is the run, or if there is a `run_id`, that run's parent. */

    sb_str name; /* Of the model or the tool. */
    sb_str stop_reason;
    sb_str error;
    union {
        struct {
            sb_str provider;
            sb_str tier;
            sb_str response_id;
            sb_str request_id;
            sb_usage usage;
            enum usage_grade grade;
            bool is_estimate;
            bool is_said_cached;
            bool is_free; /* Its cost of 0 is a billed amount. */
            int64_t picousd;
        } model;
        struct {
            sb_str id;
            sb_str input;
        } tool;
        struct {
            int64_t turns;
        } run;
        sb_str event; /* A relayed one's JSON. */
    };
};

struct otlp_request;

/* Fills in a zeroed step. Its role stays ROLE_NONE if it is no call or run. */
void step_read(struct step *step, struct item *item, struct otlp_request *request);

/* The part of step_read() that sets the role and the rule, and the agent's name. */
void step_read_role(struct step *step, const struct item *item, struct otlp_request *request);

/* The part that reads a model call's usage, cost and ids. */
void step_read_usage(struct step *step, const struct item *item, struct otlp_request *request);

/* For RULE_AGENT_COUNTS: makes a span for the run, and puts it above `total`. */
void step_wrap(struct step *wrapper, struct step *total, const struct item *item,
               struct otlp_request *request);

static inline bool id_is_set(const uint8_t *id, size_t size)
{
    return memcmp(id, &(struct ids){0}, size) != 0;
}

static inline void step_decide(struct step *step, enum role role, enum rule rule)
{
    step->role = role;
    step->rule = rule;
}

static inline bool step_has_parent(const struct step *step)
{
    return id_is_set(step->ids.parent, sizeof step->ids.parent);
}

#endif
