/* Reads usage from JSON, as we or a model's API spell it. */
#ifndef HOST_EVENT_USAGE_READ_H
#define HOST_EVENT_USAGE_READ_H

#include "event/event.h"
#include "event/usage_reading.h"
#include "json/json.h"

/* Gives a ModelCallComplete or an AgentRunComplete its usage, which stays null if the object
 * has no count. A call, whose other fields must be set, also gets the tier and the cost that
 * the object names, if it has none. Returns NULL, or a constant that says why it is bad. */
const char *usage_read(struct json_parser *parser, const struct json *object, struct event *event);

/* The end of usage_read(), for a reading into the event's store that was fed by other means. */
const char *usage_finish(struct usage_reading *reading, struct event *event);

/* Hands the reading every value of a usage object. */
void usage_take_object(struct usage_reading *reading, struct usage_numbers *numbers,
                       struct json_parser *parser, const struct json *object);

#endif
