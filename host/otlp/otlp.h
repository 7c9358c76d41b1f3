/* Turns OpenTelemetry export requests into events. Any thread may call these. */
#ifndef HOST_OTLP_OTLP_H
#define HOST_OTLP_OTLP_H

#include "config/config.h"
#include "event/event.h"
#include "otlp/ignored_scopes.h"
#include "json/json.h"

/* The settings of [otlp], and the scopes that were not understood. Each span or log record
 * becomes its events by itself: the stages find copies and runs. */
struct otlp;

enum otlp_signal {
    OTLP_TRACES,
    OTLP_LOGS,
    OTLP_METRICS
};
enum otlp_encoding {
    OTLP_PROTOBUF,
    OTLP_JSON
};

/* Spans and log records, by what became of them. */
struct otlp_counts {
    uint64_t mapped;
    uint64_t ignored;  /* They are no model call, tool call or run. */
    uint64_t repeated; /* Another span or log record stands for the same call. */
    uint64_t rejected; /* Malformed. */
};

/* Where one request's events go, and how it went. */
struct otlp_sink {
    /* Gets each event with its id and time set. The event need live only for
     * the call. It may never reach the journal, so a request that is sent again
     * must give the same events again; their ids keep them from counting twice. */
    void (*deliver)(struct event *event, void *data);
    void *data;
    struct otlp_counts counts;       /* Added to. */
    const char *rejection;           /* A constant that says why the first was rejected. */
    GString *explanation;            /* If set, it gets a line for each span or log record. */
    struct transformer *transformer; /* If set, links get the service that events will. */
};

/* The result does not point into `config`. */
struct otlp *otlp_new(const struct config *config, GError **error);
void otlp_free(struct otlp *otlp);

/* For a reload: takes the settings of `fresh`, keeps its own ignored scopes, and frees `fresh`. */
void otlp_adopt_settings(struct otlp *otlp, struct otlp *fresh);

struct ignored_scopes otlp_ignored_scopes(struct otlp *otlp);

/* Each returns NULL, or a constant that says why the whole request is
 * undecodable, in which case it has delivered nothing. */
const char *otlp_read_protobuf(struct otlp *otlp, enum otlp_signal signal, sb_str body,
                               struct otlp_sink *sink);
const char *otlp_read_json(struct otlp *otlp, struct json_parser *parser, const struct json *root,
                           struct otlp_sink *sink);

/* Whether a JSON value is an export request, as the Collector's file exporter writes them. */
bool otlp_is_request(struct json_parser *parser, const struct json *root);

/* Appends the body of a 200 reply: empty, or a partial success if any was rejected. */
void otlp_write_response(GString *out, enum otlp_signal signal, enum otlp_encoding encoding,
                         const struct otlp_sink *sink);

/* Appends the body of any other reply: a google.rpc.Status. */
void otlp_write_status(GString *out, enum otlp_encoding encoding, const char *message);

#endif
