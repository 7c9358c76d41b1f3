/* Writes events as the fields of OTLP's Span. No tool input, error text or unknown field is in
 * one. Each has the attribute signalbus.event, from which another host reads the same figures. */
#ifndef OTLP_SPAN_H
#define OTLP_SPAN_H

#include "ids.h"

#include <glib.h>
#include <signalbus/host.h>

/* It starts with a span, and ends with the event that gives that span again, in the wire form.
 * Mostly the two overlap. */
struct span_text {
    sb_str all;
    size_t span_len;
    size_t event_len;
};

struct span_writer {
    const sb_host *host;
    GString *out; /* The last span. */
    GString *scratch;
};

/* `source` is `event` itself, or the amendment that has it as `now`. */
struct span_text span_write(struct span_writer *writer, const sb_event *event,
                            const sb_event *source, const struct span_ids *ids);

/* For an amendment with a `was`. The span has no gen_ai attribute, so that no backend takes it for
 * a call. Without `was_sent` it gives no change of cost, since that form may not have gone out. */
struct span_text span_write_correction(struct span_writer *writer, const sb_amendment *amendment,
                                       bool was_sent);

#endif
