/* One export request on its way from bytes to events:
 *
 *     from_protobuf.c or from_json.c -> items -> steps -> deliver.c
 *
 * Nothing is delivered until the whole request has been read.
 */
#ifndef HOST_OTLP_REQUEST_H
#define HOST_OTLP_REQUEST_H

#include "event/link.h"
#include "otlp/options.h"
#include "otlp/otlp.h"
#include "otlp/step.h"
#include "otlp/text.h"

struct known_provider {
    sb_str sent;
    sb_str name;
    unsigned quirks;
};

struct otlp_request {
    struct options *options;
    const char *cause; /* Why it is undecodable. Reading stops once this is set. */
    struct otlp_counts counts;
    const char *rejection;
    struct ignored_scopes *ignored_scopes; /* NULL until there is one. */
    GString *explanation;                  /* As in the sink. */
    struct transformer *transformer;       /* Likewise. */

    struct step *steps;
    uint32_t step_count;
    uint32_t step_room;
    GArray *links;     /* Of the spans that make no event. */
    GPtrArray *blocks; /* Origins, and the lists of usages. */
    GStringChunk *text;
    struct json_parser *parser; /* See request_parser(). */
    GString *scratch;           /* What request_parse() parsed last. */
    struct known_provider providers[8];
    struct event_reader *reader; /* NULL until a span is relayed. */

    /* The resource and the scope that are being read. */
    sb_str service;
    uint64_t process;
    sb_str label_values[OPTIONS_MAX_LABELS];
    const struct origin *origin; /* Made from those when it is needed. */
    sb_str scope;
    sb_str library; /* The scope, fit for an event. */
    unsigned scope_quirks;
    enum cache_convention cache_convention;
};

void request_init(struct otlp_request *request, struct options *options);
void request_clear(struct otlp_request *request);

/* For JSON inside attributes. It is made when it is first needed. */
struct json_parser *request_parser(struct otlp_request *request);

/* NULL unless the text is a JSON object or array, or starts with an object as Python prints
 * it. The result lives until the parser's next use. */
const struct json *request_parse(struct otlp_request *request, sb_str text);
const struct json *request_parse_printed(struct otlp_request *request, sb_str text);

/* A reader calls these in the order of OTLP's nesting. */
void request_start_resource(struct otlp_request *request);
void request_describe_resource(struct otlp_request *request, sb_str key, const struct any *value);
void request_start_scope(struct otlp_request *request, sb_str name);
void request_add(struct otlp_request *request, struct item *item);

void request_read_protobuf(struct otlp_request *request, enum otlp_signal signal, sb_str body);
void request_read_json(struct otlp_request *request, struct json_parser *parser,
                       const struct json *root);

/* Makes `step` a relayed one. False unless the item carries a whole event. */
bool relayed_take(struct otlp_request *request, const struct item *item, struct step *step);
void relayed_deliver(const struct otlp_request *request, const struct step *step,
                     struct otlp_sink *sink);
void relayed_clear(struct otlp_request *request);

/* Appends the line of `signalbus explain` for one item. */
void request_explain(const struct otlp_request *request, const struct item *item,
                     const struct step *step);

/* Gives the sink the events of every step, and the counts. */
void request_deliver(const struct otlp_request *request, struct otlp_sink *sink);

#endif
