/* Where an event's span stands in a trace. Ids depend on the event alone, and so are the same
 * in each try and replay, and on each host. That makes the hashes here a stored format. */
#ifndef OTLP_IDS_H
#define OTLP_IDS_H

#include <signalbus/event-types.h>
#include <stdbool.h>

/* Each has the bytes that are sent; zero for none. */
struct span_ref {
    sb_key trace;
    uint64_t span;
};

struct span_ids {
    struct span_ref own;
    uint64_t parent;
    struct span_ref link; /* The producer's own span, or else a sub-agent's parent. */
};

/* These take any of the four events that end something. */
struct span_ids ids_of_event(const sb_event *event);

/* Its run's id; empty if it has no run, or that is not known yet. */
sb_str ids_run_of(const sb_event *event);

/* Whether it is under a span that may yet turn out to be in a run. */
bool ids_awaits_run(const sb_event *event);

/* A correction is a child of the span that it corrects. */
struct span_ids ids_of_correction(const sb_amendment *amendment);

#endif
