/* How each producer spells what we need to know. A new dialect is new rows in dialects.c. */
#ifndef HOST_OTLP_DIALECTS_H
#define HOST_OTLP_DIALECTS_H

#include <signalbus/base.h>
#include <stdbool.h>

/* What a span or a log record stands for. */
enum role {
    ROLE_NONE,
    ROLE_MODEL,
    ROLE_TOOL,
    ROLE_RUN,
    ROLE_RELAYED,  /* An event of another host. */
    ROLE_FRAMEWORK /* Any other work of a framework, such as a chain. It may stand in for a run. */
};

/* What an attribute tells. */
enum fact {
    FACT_MARK, /* Its value says what the role is. */
    FACT_TYPE, /* Any span may have one, so it is a mark only if more agrees. */
    FACT_MODEL,
    FACT_PROVIDER,
    FACT_TIER,
    FACT_STOP_REASON,
    FACT_RESPONSE_ID,
    FACT_REQUEST_ID,
    FACT_SETTINGS,   /* A request's, as JSON or as Python prints a dict. Only the model is read. */
    FACT_REPLY,      /* A payload, of which only ids and usage are read. */
    FACT_REPLY_PART, /* Only its presence is used. */
    FACT_COST,       /* What was billed. */
    FACT_ESTIMATE,   /* A cost from a client library's own table. */
    FACT_USAGE_TEXT, /* A usage object, as JSON or as Python prints a dict. */
    FACT_METADATA_TEXT, /* JSON that may hold one. */
    FACT_GATEWAY_NOTES, /* JSON that says whether LiteLLM answered from its cache. */
    FACT_IS_STREAM,
    FACT_TOOLS_OFFERED, /* Their number. */
    FACT_TOOL_NAME,
    FACT_TOOL_ID,
    FACT_TOOL_INPUT,
    FACT_SUCCESS,
    FACT_AGENT_NAME,
    FACT_ENTITY_NAME, /* Of the tool or the agent that the span itself stands for. */
    FACT_OPERATION,   /* Datadog has that name here, if the span's own is a stock one. */
    FACT_NODE_ID,     /* If the span's name is this too, it is no prompt. */
    FACT_RUN_ID,
    FACT_SESSION_ID,
    FACT_CALLER,    /* Gemini CLI: "subagent" if one made the call, */
    FACT_PROMPT_ID, /* and then that one's id, up to a #. */
    FACT_STREAM_EVENT,
    FACT_GRAPH_NODE,     /* The node of a graph that the span is, or is in. */
    FACT_GRAPH_METADATA, /* JSON that may name that node, and the agent. */
    FACT_TURNS,
    FACT_DURATION_MS,
    FACT_ERROR_TYPE,
    FACT_ERROR_TEXT, /* Only its presence is used. */
    FACT_HTTP_STATUS,
    FACT_EVENT, /* The whole event, in the wire form. */
    FACT_COUNT
};

#define FACTS_OF_OBJECTS                                                                           \
    (UINT64_C(1) << FACT_SETTINGS | UINT64_C(1) << FACT_REPLY | UINT64_C(1) << FACT_USAGE_TEXT)

/* Bits that say how a producer departs from the conventions. */
enum {
    QUIRK_CACHE_APART = 1 << 0,     /* Its input count leaves cached tokens out. */
    QUIRK_ANTHROPIC_APART = 1 << 1, /* The same, for Anthropic's models only. */
    QUIRK_OMITS_ZEROS = 1 << 2,     /* No cache count means that nothing was cached. */
    QUIRK_DOTTED_PROVIDER = 1 << 3, /* The name of an API follows: openai.chat. */
    QUIRK_PARENT_IS_RUN = 1 << 4,
    QUIRK_EMBEDDING = 1 << 5,
    QUIRK_FAILURE = 1 << 6,         /* The mark itself says that the call failed. */
    QUIRK_NEEDS_OUTCOME = 1 << 7,   /* It is a call only if it has usage or an error. */
    QUIRK_OF_ITS_SPAN = 1 << 8,     /* A log record that tells of the span whose id it has. */
    QUIRK_OWN_EVENTS = 1 << 9,      /* Its spans, and logs of spans, repeat its own log events. */
    QUIRK_ESTIMATES = 1 << 10,      /* Any cost that it sends is from its own table. */
    QUIRK_TOOL_IS_TOTAL = 1 << 11,  /* Its tool_token_count is the total. */
    QUIRK_NEEDS_REPLY = 1 << 12,    /* The mark is also on spans that only prepare a request. */
    QUIRK_INNER = 1 << 13,          /* Under a parent, it is a step of something larger. */
    QUIRK_NICKNAMES = 1 << 14,      /* Its agent_name is a nickname for one run. */
    QUIRK_STREAM_EVENTS = 1 << 15,  /* It logs each event of a reply's stream, and its warm-up. */
    QUIRK_NAMED_AS_MODEL = 1 << 16, /* The span is named PROVIDER/MODEL. */
    QUIRK_OF_FRAMEWORK = 1 << 17,   /* The scope is a framework's, and so is each of its spans. */

    /* Wrong counts, which tokens.c and miscounts.c repair or doubt. */
    QUIRK_THOUGHTS_APART = 1 << 18,  /* Its output leaves out what it sends as reasoning_tokens. */
    QUIRK_OMITS_THOUGHTS = 1 << 19,  /* Its output leaves reasoning out, and nothing counts it. */
    QUIRK_REASONING_TWICE = 1 << 20, /* Over LiteLLM, it adds reasoning to an output that has it. */
    QUIRK_STREAM_TOO_LONG = 1 << 21, /* It adds a stream's first output count to the final one. */
    QUIRK_LAST_CALL_ONLY = 1 << 22,  /* One span covers a loop of calls, with the last one's usage.
                                        Its run's span has their sum. */
    QUIRK_TOTAL_ONLY = 1 << 23,      /* It has no spans for calls. Its run's span has their sum. */
    QUIRK_PARTIAL_CALLS = 1 << 24,   /* With the above: it has such spans, but no final counts. */
    QUIRK_HIDES_CACHE = 1 << 25,     /* A cached reply looks like a call with no id or cost. */
    QUIRK_OK_AT_START = 1 << 26,     /* Its status is set too early, so an exception decides. */
    QUIRK_HIDES_WRITES = 1 << 27,    /* For LangChain's Claude, its cache writes are always 0. */
    QUIRK_ROUGH_COST = 1 << 28,      /* Its estimate ignores cached input. */
    QUIRK_LOGS_HITS = 1 << 29,       /* It also logs a cached reply, as it logs a call. */
    QUIRKS_SUM_ON_RUN = QUIRK_LAST_CALL_ONLY | QUIRK_TOTAL_ONLY,
};

/* One value of a FACT_MARK attribute. */
struct mark {
    sb_str value;
    enum role role;
    unsigned quirks;
    const char *scope; /* If set, the name of the scope must start with it. */
    const char *agent; /* The name of the agent, if no attribute gives one. */
};

/* Of two attributes that tell the same fact, the one in the earlier row wins. */
struct spelling {
    sb_str key;
    enum fact fact;
    const struct mark *marks;
    bool is_on_any_span; /* With a value that is no mark, it does not show a framework. */
    bool is_end;         /* On a span, it may also follow any prefix and a dot. */
};

struct scope_quirks {
    const char *prefix;
    unsigned quirks;
};

struct synonym {
    sb_str theirs;
    sb_str ours;
};

/* Each table ends with a zeroed row. */
extern const struct mark common_kinds[]; /* They serve where a dialect has no such value. */
extern const struct spelling span_spellings[];
extern const struct spelling
    log_spellings[]; /* For log records, besides those of spans. The first is the mark. */
extern const sb_str usage_prefixes[]; /* What follows one is a key of a usage object. */
extern const struct scope_quirks scope_quirks[];
extern const struct synonym stop_reasons[];

/* Each list of words ends with a null one. */
extern const sb_str process_keys[];    /* Resource attributes that tell processes apart. */
extern const sb_str framework_words[]; /* A name with one of these in it is no provider's. */
extern const sb_str placeholders[];    /* What producers write for a name that they lack. */
extern const sb_str call_words[];  /* A span with one of these in its name may be a model call. */
extern const sb_str agent_words[]; /* The same, for a run. */
extern const sb_str tool_words[];
extern const sb_str step_words[];      /* An operation with one of these in it is part of a run. */
extern const sb_str limit_words[];     /* A count under a prefix with one of these is no usage. */
extern const sb_str stock_non_tools[]; /* Spans that only gather the results of tools. */
extern const sb_str graph_libraries[]; /* As a span names one for its provider. */
extern const sb_str stock_wrappers[];  /* Default names of spans that only hold agents. */
extern const sb_str stock_teams[];     /* The same, of spans that say they are agents. */
extern const sb_str end_phases[];      /* Of work whose every phase is a span: those that end it, */
extern const sb_str other_phases[];    /* and the others. */
extern const sb_str model_classes[];   /* Spans that are one request, or a look into a cache. */
extern const sb_str call_span_starts[];
extern const sb_str tool_span_starts[];
extern const sb_str api_names[];      /* What may follow a provider's name and a dot. */
extern const sb_str foreign_models[]; /* How the names start of models that OpenAI never serves. */
extern const sb_str method_verbs[];   /* How the methods start that name spans. */
extern const sb_str response_id_starts[]; /* How providers start the ids of their replies. */
extern const sb_str
    made_up_id_starts[];                /* How frameworks start the ids that they put in instead. */
extern const sb_str reply_usage_keys[]; /* The members of a reply that are its usage. */
extern const sb_str flat_usage_names[]; /* The same, inside the key of an attribute. */
extern const sb_str reply_envelope_keys[]; /* Members that show an object to be a reply. */
extern const sb_str reply_content_keys[];  /* The members that a model or a user wrote. */

#endif
