/* The built-in event types. A handler casts its `const sb_event *` to the
 * struct of the type that it registered for. Text is null only where noted. */
#ifndef SIGNALBUS_EVENT_TYPES_H
#define SIGNALBUS_EVENT_TYPES_H

#include "event.h"

#define SB_MODEL_CALL_STARTED "ModelCallStarted"
#define SB_MODEL_CALL_COMPLETE "ModelCallComplete"
#define SB_TOOL_CALL_STARTED "ToolCallStarted"
#define SB_TOOL_CALL_COMPLETE "ToolCallComplete"
#define SB_AGENT_RUN_COMPLETE "AgentRunComplete"
#define SB_MODEL_CALL_FAILED "ModelCallFailed"
#define SB_AMENDMENT "Amendment"

/* Where a cost came from. */
enum {
    SB_COST_UNPRICED = 0, /* Unknown. The cost fields hold 0, which is not a price. */
    SB_COST_REPORTED = 1, /* The producer's own figure. */
    SB_COST_COMPUTED = 2, /* Usage times the model's known rates. */
    SB_COST_GUESSED = 3,  /* The model's name, the usage or the rate is uncertain. */
};

/* One of a unit, in sb_unit.millionths. */
#define SB_UNIT_ONE INT64_C(1000000)

/* Since 1.1. An amount of something that is billed. The names and their meanings are those of
 * genai-prices, so units overlap: input_audio_tokens includes cache_audio_read_tokens, and both
 * are inside the token counts. A count that the host does not know keeps its producer's key. */
typedef struct sb_unit {
    sb_str name;
    int64_t millionths; /* Above 0. Seconds have fractions. */
} sb_unit;

/* Since 1.1. A share of a usage's token counts that is billed as a request of its own, such as
 * one that compacted the context. */
typedef struct sb_usage_part {
    sb_str model; /* "" for the call's own. */
    int64_t input_tokens;
    int64_t cache_read_tokens;
    int64_t cache_write_tokens;
    int64_t output_tokens;
    int64_t cache_write_1h_tokens;
} sb_usage_part;

/* The four token counts do not overlap, so their sum is the whole. */
typedef struct sb_usage {
    uint64_t size;
    int64_t input_tokens; /* Uncached input only. */
    int64_t cache_read_tokens;
    int64_t cache_write_tokens;
    int64_t output_tokens;
    int64_t reasoning_tokens;      /* A part of output_tokens. */
    int64_t cache_write_1h_tokens; /* A part of cache_write_tokens. */
    int64_t web_searches;

    /* Since 1.1. */
    const sb_unit *units; /* All that the counts above do not give. */
    uint64_t unit_count;
    const sb_label *conditions; /* What changes the rates, such as speed = fast. */
    uint64_t condition_count;
    const sb_usage_part *parts;
    uint64_t part_count;
    sb_str doubt; /* Why the counts may be wrong, worded as a cost_note. May be null. */
} sb_usage;

/* Before a model is called. */
typedef struct sb_model_call_started {
    sb_event base;
    sb_str model;
    sb_str agent_id;    /* Identifies one run. May be null. */
    sb_str agent_class; /* A dotted name. May be null. */
    sb_str agent_name;
    sb_str provider;     /* May be null. */
    sb_str service_tier; /* May be null. */
    int64_t messages_count;
    int64_t input_tokens_estimate;
} sb_model_call_started;

/* After a successful completion. */
typedef struct sb_model_call_complete {
    sb_event base;
    sb_str model;
    sb_str agent_id;    /* May be null. */
    sb_str agent_class; /* May be null. */
    sb_str agent_name;
    sb_str provider;       /* May be null. */
    sb_str service_tier;   /* May be null. */
    const sb_usage *usage; /* May be NULL. */
    double duration_ms;
    sb_str stop_reason;
    double cost_usd;      /* For display. */
    int64_t cost_picousd; /* The same in 10^-12 USD. Add these up, not the doubles. */
    int64_t cost_source;  /* SB_COST_... */
    int64_t total_tokens;
    int64_t turns;
    int64_t reported_cost_picousd; /* The producer's figure if it was replaced, else 0. */
    sb_str priced_as;              /* The price entry that was used. May be null. */

    /* Since 1.1. */
    sb_str cost_note;         /* Why the cost is guessed or unpriced; otherwise null. */
    int64_t cost_is_estimate; /* 1 if the producer's figure is a client's estimate, not a bill. */
    /* These tell which reports are copies of one call. Each may be null. */
    sb_str response_id; /* The provider's. */
    sb_str request_id;  /* The provider's. */
    sb_str library;     /* What reported it. */
    sb_str process;     /* Equal for all that one process reports. */
    /* For a sub-agent's call: the run that started its run, and the outermost. May be null. */
    sb_str parent_agent_id;
    sb_str root_agent_id;
} sb_model_call_complete;

/* Before a tool is dispatched. */
typedef struct sb_tool_call_started {
    sb_event base;
    sb_str tool_name;
    sb_str tool_use_id;
    sb_str agent_id;   /* May be null. */
    sb_str input;      /* JSON. */
    int64_t cache_hit; /* 0 or 1. */
} sb_tool_call_started;

/* After a tool call, successful or not. */
typedef struct sb_tool_call_complete {
    sb_event base;
    sb_str tool_name;
    sb_str tool_use_id;
    sb_str agent_id; /* May be null. */
    double duration_ms;
    int64_t success; /* 0 or 1. */
    sb_str error;    /* May be null. */
    /* Since 1.1. */
    sb_str library; /* What reported it. May be null. */
} sb_tool_call_complete;

/* A run ended, for any reason. Its totals repeat its calls: never add both. */
typedef struct sb_agent_run_complete {
    sb_event base;
    sb_str agent_id;
    sb_str agent_class; /* May be null. */
    sb_str agent_name;
    int64_t turns;
    const sb_usage *total_usage; /* May be NULL. */
    double total_cost_usd;
    int64_t total_cost_picousd;
    int64_t cost_source; /* SB_COST_... */
    sb_str stop_reason;
    int64_t reported_cost_picousd; /* The producer's figure if it was replaced, else 0. */
    double duration_ms;            /* 0 if not given. */

    /* Since 1.1. */
    sb_str cost_note; /* Why the cost is guessed or unpriced; otherwise null. */
    sb_str library;   /* What reported it. May be null. */
    /* For a sub-agent: the run that started it, and the outermost. May be null. */
    sb_str parent_agent_id;
    sb_str root_agent_id;
} sb_agent_run_complete;

/* A model call ended in an error. */
typedef struct sb_model_call_failed {
    sb_event base;
    sb_str model;
    sb_str agent_id;    /* May be null. */
    sb_str agent_class; /* May be null. */
    sb_str agent_name;
    sb_str provider;     /* May be null. */
    sb_str service_tier; /* May be null. */
    double duration_ms;
    sb_str error; /* May be null. */

    /* Since 1.1. As in sb_model_call_complete. */
    sb_str request_id;
    sb_str library;
    sb_str process;
} sb_model_call_failed;

/* Since 1.1. More is known of a ModelCallComplete, ModelCallFailed, ToolCallComplete or
 * AgentRunComplete that was delivered. Only a handler that asks for this type by name gets it.
 *
 * A total subtracts `was` and adds `now`, which is right in any order if its sums are signed.
 * Both have the kind, key, id and time of the event that was delivered. A form that the
 * instance's `when` turns down is NULL, and so is `now` if the event was a copy of another. */
typedef struct sb_amendment {
    sb_event base;
    const sb_event *was;
    const sb_event *now;
    int64_t revision; /* Of `now`. It grows with each amendment, from the event's own 0. */
    sb_str amends;    /* The event's id. Its first service is base.service. */
} sb_amendment;

#endif
