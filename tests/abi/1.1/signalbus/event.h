/* What all events share. The built-in types are in event-types.h. */
#ifndef SIGNALBUS_EVENT_H
#define SIGNALBUS_EVENT_H

#include "base.h"

/* Which struct an event is. Treat a value that you do not know as custom. */
enum {
    SB_KIND_CUSTOM = 0,
    SB_KIND_MODEL_CALL_STARTED = 1,
    SB_KIND_MODEL_CALL_COMPLETE = 2,
    SB_KIND_TOOL_CALL_STARTED = 3,
    SB_KIND_TOOL_CALL_COMPLETE = 4,
    SB_KIND_AGENT_RUN_COMPLETE = 5,
    SB_KIND_MODEL_CALL_FAILED = 6,
    SB_KIND_AMENDMENT = 7, /* Since 1.1. */
};

/* Bits of sb_event.flags. */
enum {
    SB_EVENT_TS_GIVEN = 1,     /* `ts_ns` is the producer's, not the time of arrival. */
    SB_EVENT_USAGE_UNSURE = 2, /* Its usage may be incomplete, so a cost made from it is a guess. */
};

typedef struct sb_label {
    sb_str name;
    sb_str value;
} sb_label;

/* Names one event, to de-duplicate on. It is the same each time the event is
 * delivered; for all events with the same service, type and id; and for the
 * same event of a file that `signalbus run` reads a second time. */
typedef struct sb_key {
    uint64_t high;
    uint64_t low;
} sb_key;

/* The start of every event, and the whole of a custom one. An event and all
 * that it points to live until the handler returns. */
typedef struct sb_event {
    uint32_t size; /* Of the whole struct that `kind` names. */
    uint32_t kind; /* SB_KIND_... */
    sb_str type;   /* "ModelCallComplete", or a custom name. */
    uint64_t seq;  /* The place in the journal, from 1. A replay sends them out of order. */
    int64_t ts_ns; /* Nanoseconds since 1970, UTC. */
    sb_key key;
    uint32_t flags; /* SB_EVENT_... */
    uint32_t label_count;
    const sb_label *labels;
    sb_str id;             /* May be null. */
    sb_str service;        /* May be null. */
    sb_str trace_id;       /* May be null. */
    sb_str span_id;        /* May be null. */
    sb_str parent_span_id; /* May be null. */
    sb_str extra;          /* All other fields, as a JSON object; null if none. */
    const void *reserved;  /* NULL. Lets a later ABI add to every type at once. */
} sb_event;

#endif
