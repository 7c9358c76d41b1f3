/* The other names under which people write an event's fields. A member that is read through
 * one is also kept as it came, and the field's own name wins over it. */
#ifndef HOST_EVENT_ALIASES_H
#define HOST_EVENT_ALIASES_H

#include "event/fields.h"
#include "event/read.h"

/* The field that a key stands for in that kind of event, or NULL. A custom event's
 * keys are its own, so only its time has other names. */
const struct field *aliases_find_field(sb_str key, uint32_t kind);

/* Whether a value under one of the time's other names is a time, and not a duration. */
bool aliases_read_time(struct event_reader *reader, const struct json *value, int64_t *ns);

/* The time of any object, under any of its names; 0 if it has none. */
int64_t aliases_time_of(struct event_reader *reader, const struct json *object);

/* The value of a member such as `eventType` that names a built-in type, or NULL. */
const struct json *aliases_find_type(struct json_parser *parser, const struct json *root);

/* Whether a key beside an event's fields looks like a count of the call's tokens. */
bool aliases_is_count(sb_str key);

/* Reads the counts that stand beside an event's fields as if they were in its usage, but for
 * those that repeat it. `object` is the usage, which has been read, or NULL. */
void aliases_read_counts(struct json_parser *parser, const struct json *root,
                         const struct json *object, struct event *event);

/* For an event whose only time, under `key`, cannot be read. It logs that once, if the key can
 * mean nothing but the event's time. */
void aliases_report_time(sb_str key);

#endif
