/* Converts usage, as we or a model's API spell it, to counts that do not overlap. */
#ifndef HOST_EVENT_USAGE_READ_H
#define HOST_EVENT_USAGE_READ_H

#include "event/event.h"
#include "json/json.h"

/* Both return NULL, or a constant that says why the value is bad. */

const char *usage_read_count(sb_str text, int64_t *count);

/* An object that holds no count that we know leaves the usage null, not zero.
 * Sets SB_EVENT_USAGE_UNSURE if it counts audio or image tokens, or if its total
 * has tokens that its parts lack. */
const char *usage_read(struct json_parser *parser, const struct json *object, struct event *event);

#endif
