/* Reads an event from its wire form. */
#ifndef HOST_EVENT_READ_H
#define HOST_EVENT_READ_H

#include "event/event.h"
#include "json/json.h"

/* Why an event is bad. Both are constants, so neither can quote the event. */
struct refusal {
    const char *field; /* NULL if it is not one field's fault. */
    const char *cause;
};

/* For one thread at a time. */
struct event_reader {
    struct json_parser *json;
    GTimeZone *zone; /* Of times that name none. Borrowed. */
    GArray *labels;
    GString *extra;
    struct event_forms *forms; /* For an amendment, with the unknown fields of each. */
    GString *form_extras[2];
    /* Optional: the provider that a model call will get later, which says how to read its usage. */
    sb_str (*later_provider)(const sb_event *call, void *data);
    void *data;
};

void event_reader_init(struct event_reader *reader, GTimeZone *zone);
void event_reader_clear(struct event_reader *reader);

/* `root` comes from `reader->json`; the event lives as long as it does. Without
 * SB_EVENT_TS_GIVEN the caller has yet to set the time. */
bool event_read(struct event_reader *reader, const struct json *root, struct event *event,
                struct refusal *refusal);

/* "field NAME: CAUSE", or the cause alone. Free it. */
char *refusal_text(struct refusal refusal);

#endif
