/* A step is what one span or log record means, whatever its dialect. */
#ifndef HOST_OTLP_STEP_H
#define HOST_OTLP_STEP_H

#include "otlp/item.h"

#include <signalbus/event-types.h>

/* What the steps of one resource share. */
struct origin {
    sb_str service;
    uint64_t seed; /* A hash of the service. */
    uint32_t label_count;
    sb_label labels[];
};

/* How much a model call's step says about its tokens, from least to most. */
enum usage_grade {
    USAGE_MISSING,
    USAGE_UNSURE,
    USAGE_SURE
};

/* Its text lives as long as its request. */
struct step {
    const struct origin *origin;
    struct ids ids;
    uint64_t key; /* Names its span, or else its log record, within the service. */
    uint64_t id;  /* Of its events. Steps that stand for the same call share it. */
    int64_t start_ns;
    int64_t end_ns; /* 0 if it has no time. */
    enum role role;
    unsigned quirks;
    bool is_log;
    bool in_trace; /* It is a span, or tells of one. */
    bool failed;
    bool is_dropped;  /* Another step of this request stands for it. */
    bool is_repeated; /* Another, of this or an earlier request, does. */
    uint32_t node;    /* See tree.h. */

    /* Its run has `run_id` if that is set, or else the id `run_key` if that is. */
    sb_str run_id;
    uint64_t run_key;
    sb_str agent_name;
    bool is_provisional; /* Its run, if it has one, is still to come. */

    sb_str name; /* Of the model or the tool. */
    sb_str stop_reason;
    sb_str error;
    union {
        struct {
            sb_str provider;
            sb_str tier;
            sb_usage usage;
            enum usage_grade grade;
            bool is_estimate;
            int64_t picousd;
        } model;
        struct {
            sb_str id;
            sb_str input;
        } tool;
        struct {
            int64_t turns;
            sb_str extra;
        } run;
    };
};

struct otlp_request;

/* Fills in a zeroed step. Its role stays ROLE_NONE if it is no call or run. */
void step_read(struct step *step, struct item *item, struct otlp_request *request);

/* The part of step_read() that reads a model call's usage and cost. */
void step_read_usage(struct step *step, const struct item *item, struct otlp_request *request);

/* The key of a span, or with a zero `span`, of its whole trace. */
uint64_t step_key(const struct step *step, const uint8_t span[8]);

static inline bool id_is_set(const uint8_t *id, size_t size)
{
    return memcmp(id, &(struct ids){0}, size) != 0;
}

static inline bool step_has_parent(const struct step *step)
{
    return id_is_set(step->ids.parent, sizeof step->ids.parent);
}

static inline bool step_knows_run(const struct step *step)
{
    return step->run_id.len > 0 || step->run_key != 0;
}

#endif
