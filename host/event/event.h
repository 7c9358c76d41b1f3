/* An event inside the host: the ABI's struct, and what only the host needs. */
#ifndef HOST_EVENT_EVENT_H
#define HOST_EVENT_EVENT_H

#include "event/usage.h"

#include <glib.h>
#include <signalbus/event-types.h>
#include <stdbool.h>

enum {
    EVENT_KINDS = SB_KIND_AMENDMENT + 1,
    EVENT_MEMO = EVENT_KINDS, /* The kind of what the journal holds for the host alone: memo.h. */
    EVENT_AMENDED_KINDS = 1 << SB_KIND_MODEL_CALL_COMPLETE | 1 << SB_KIND_MODEL_CALL_FAILED |
                          1 << SB_KIND_TOOL_CALL_COMPLETE | 1 << SB_KIND_AGENT_RUN_COMPLETE,
    EVENT_MAX_BYTES = 8 << 20,
    EVENT_MAX_HOPS = 8,
};

/* Bits of event.traits. All but EVENT_LAUREN_FORM are stored in the journal. */
enum {
    EVENT_HAS_KEY = 1,     /* Without it, the key is made from the place in the journal. */
    EVENT_DEDUPLICATE = 2, /* Only the first event with this key is delivered. */
    /* It was in a followed file before the daemon started, so a restore may be repeating it. */
    EVENT_WAS_WAITING = 4,

    EVENT_IN_SESSION = 8, /* A call whose run is a session, which the host ends when it is quiet. */
    /* A span that is a run only if it is the nearest such span above a model call. */
    EVENT_RUN_IF_NEAREST = 0x10,
    /* A span that is a run only for calls with no other, and if it is the outermost such span. */
    EVENT_RUN_IF_OUTERMOST = 0x20,
    /* The host worked out this call's run, or this run's total, and may do so again. */
    EVENT_INFERRED = 0x40,

    EVENT_LAUREN_FORM = 0x80, /* It came with `signal_type`: its cost is a rough estimate. */
};

/* Its text belongs to whatever filled it in, and ends with a NUL only once it
 * has been read from a record. It points into itself, so do not copy it. */
struct event {
    union {
        sb_event base;
        sb_model_call_started model_started;
        sb_model_call_complete call;
        sb_tool_call_started tool_started;
        sb_tool_call_complete tool;
        sb_agent_run_complete run;
        sb_model_call_failed model_failed;
        sb_amendment amendment; /* Its forms are each the start of a struct event. */
    };
    sb_str packed_forms[2]; /* An amendment's, between record_read() and record_read_forms(). */
    sb_str set_provider;    /* While its usage is read: the one that a transform will give it. */
    uint8_t traits;
    bool is_stand_in; /* It was made from an amendment, in case that is the first we hear. */
    uint8_t hops;     /* The number of emits between an input and this event. */
    struct usage_store store;  /* What call.usage or run.total_usage points at. */
    char note[COST_NOTE_SIZE]; /* Room for a cost_note. */
};

/* Room for what an amendment points to. */
struct event_forms {
    struct event events[2];
    GArray *labels[2];
};

struct event_forms *event_forms_new(void);
void event_forms_free(struct event_forms *forms);

/* Sets every field to its default. A custom event still needs its type. */
void event_init(struct event *event, uint32_t kind);

/* Gives a ModelCallComplete or an AgentRunComplete a zeroed usage, and returns it. */
sb_usage *event_add_usage(struct event *event);

/* Sets the cost of a ModelCallComplete or an AgentRunComplete. A reported or computed cost
 * loses its note. Any other keeps the note that it has, if it has one. */
void event_set_cost(struct event *event, int64_t picousd, int64_t source);

/* Where such an event has its cost_note. */
sb_str *event_note(struct event *event);

/* Says why the cost of such an event is guessed or unpriced. */
void event_set_note(struct event *event, enum cost_reason reason, sb_str subject);

/* If the event has an id, makes its key from its service, type and id. */
void event_key_from_id(struct event *event);

/* The key of the event that an amendment with at least one form is about. */
sb_key event_amended_key(const sb_amendment *amendment);

/* Gives the forms of an amendment that was just read the id and the key of their event. */
void event_name_forms(const sb_amendment *amendment);

/* The built-in kind that `type` names, whatever its case, `_`, `-` or `.`;
 * otherwise SB_KIND_CUSTOM. */
uint32_t event_kind_of(sb_str type);

/* NULL for SB_KIND_CUSTOM. */
const char *event_kind_name(uint32_t kind);

#endif
