/* Writes an event in the wire form, which event_read() reads back the same. */
#ifndef HOST_EVENT_WRITE_H
#define HOST_EVENT_WRITE_H

#include "event/fields.h"

/* With the SB_JSON_... bits: leave out a time that the producer did not give. */
enum {
    EVENT_WRITE_GIVEN_TS_ONLY = 1 << 16
};

/* Appends one JSON object, without a newline. */
void event_write(GString *out, const sb_event *event, uint32_t flags);

/* Appends the JSON value of one field that the event has. */
void event_write_field(GString *out, const struct field *field, const sb_event *event);

#endif
