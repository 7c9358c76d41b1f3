/* Finds a provider's id, usage and model in a reply that a framework has written out, as JSON or as
 * Python prints it, however it has wrapped them. */
#ifndef HOST_OTLP_PAYLOAD_H
#define HOST_OTLP_PAYLOAD_H

#include "otlp/request.h"

/* All live as long as the parser's values do, and may be null. */
struct payload {
    sb_str response_id;
    const struct json *usage;
    sb_str model;      /* The one beside `usage`. */
    bool has_envelope; /* Beside `usage` is a member that only a reply has. */
    bool is_cached;    /* The framework had it in its cache. */
};

/* Each uses the parser of the request. The first passes over what a model or a user wrote; the
 * second cannot tell, and takes the last usage, which follows the content. */
struct payload payload_read_json(struct otlp_request *request, sb_str text);
struct payload payload_read_printed(struct otlp_request *request, sb_str text);

/* The model that a request's settings name, or null. It lives as long as `request`. */
sb_str payload_read_model(struct otlp_request *request, sb_str settings);

/* Whether that member of the object is the number 0. */
bool payload_says_free(struct json_parser *parser, const struct json *object, const char *key);

#endif
