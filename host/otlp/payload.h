/* Finds a provider's id and usage in a reply that a framework has serialized, however it has
 * wrapped them. It never looks into what a model or a user wrote. */
#ifndef HOST_OTLP_PAYLOAD_H
#define HOST_OTLP_PAYLOAD_H

#include "json/json.h"

/* Both live as long as the parser's values do, and may be null. */
struct payload {
    sb_str response_id;
    const struct json *usage;
};

/* `root` may be NULL. */
struct payload payload_search(struct json_parser *parser, const struct json *root);

#endif
