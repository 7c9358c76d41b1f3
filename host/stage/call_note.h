/* What the decoding threads work out for the stage of calls, so that it need not read a record
 * unless that must change. */
#ifndef HOST_STAGE_CALL_NOTE_H
#define HOST_STAGE_CALL_NOTE_H

#include "common/clock.h"
#include "event/call_sum.h"
#include "event/link.h"

/* How far apart two libraries may see one call end. */
#define LIBRARY_SLACK_NS (INT64_C(100) * NS_PER_MS)

enum {
    NO_COUNTS = 2 /* As identity.counts, for a model call without a usage. */
};

/* Hashes by which copies of a call find each other. Each is 0 if the event has no such thing. */
struct identity {
    uint64_t response;
    uint64_t request;
    uint64_t process;
    uint64_t library;
    uint64_t counts; /* Its input alone, since its output may not be final. */
    /* Its other input and its output, if it has or may lack cache counts. A tool's has a time. */
    uint64_t other_counts;
    uint64_t reporter; /* Its service, library and process. Never 0. */
    bool is_in_session;
    bool is_total; /* It stands for all the calls that its process made in its time. */
};

/* All 0 unless it is a model call, or a tool call with a library or without a shared id. */
struct identity identity_of(const struct event *event);

struct call_note {
    uint64_t run; /* The key of its agent_id; 0 if it has none. */
    bool is_remembered;
    bool is_traced;
    bool lacks_run; /* Its trace may say which run it is of. */
    bool is_stand_in;

    struct span_link link; /* If it is traced. */
    int64_t start_ns;
    bool has_units; /* These two are only for a model call. */
    struct call_sum sum;
    struct identity identity; /* If it is remembered. */
};

/* Fills a struct call_note. False if the stage has nothing to do with the event. */
bool call_note_take(const struct event *event, void *room);

/* As its MCP server knows it: `search` for mcp__SERVER__search. */
sb_str tool_name_bare(sb_str name);

/* 0 for no agent_id. */
uint64_t run_key_of(sb_str service, sb_str agent_id);

static inline bool kind_is_model_call(uint32_t kind)
{
    return kind == SB_KIND_MODEL_CALL_COMPLETE || kind == SB_KIND_MODEL_CALL_FAILED;
}

static inline bool event_is_traced(const struct event *event)
{
    return event->base.span_id.len > 0 && event->base.trace_id.len > 0;
}

/* A session's tool call is mostly known by its tool_use_id, which makes a copy a duplicate. */
static inline bool event_is_tool_without_shared_id(const struct event *event)
{
    return event->base.kind == SB_KIND_TOOL_CALL_COMPLETE && event->traits & EVENT_IN_SESSION &&
           !sb_str_equal(event->base.id, event->tool.tool_use_id);
}

/* These take a built-in event that has such a field. */
sb_str *event_agent_id(const struct event *event);
double *event_duration_ms(const struct event *event);

/* Whether its agent_id is a stand-in for a run that is not known, or the host's own finding. */
bool event_lacks_run(const struct event *event);

#endif
