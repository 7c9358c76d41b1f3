/* The wire form of what a usage holds besides its seven counts: `units`, `conditions`, `parts`
 * and `doubt`. */
#ifndef HOST_EVENT_USAGE_OWN_H
#define HOST_EVENT_USAGE_OWN_H

#include "event/usage.h"
#include "json/json.h"

const char *usage_read_own(struct json_parser *parser, const struct json *object,
                           struct usage_store *store);

#endif
