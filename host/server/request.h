/* One request, whether it came by HTTP or by gRPC. Statuses are HTTP's.
 *
 * It belongs to the loop's thread, except from request_run() until `answered`.
 */
#ifndef HOST_SERVER_REQUEST_H
#define HOST_SERVER_REQUEST_H

#include "server/body.h"
#include "server/receipt.h"
#include "server/server.h"

#include <http_parser.h>

#define TYPE_JSON "application/json"
#define TYPE_TEXT "text/plain; charset=utf-8"
#define TYPE_PROTOBUF "application/x-protobuf"

/* The headers that anything looks at. */
enum header {
    HEADER_AUTHORIZATION,
    HEADER_CONTENT_ENCODING, /* Or grpc-encoding. */
    HEADER_CONTENT_TYPE,
    HEADER_COOKIE,
    HEADER_EXPECT,
    HEADER_FETCH_MODE,
    HEADER_FETCH_SITE,
    HEADER_HOST,
    HEADER_ORIGIN,
    HEADER_COUNT
};

struct request {
    struct server *server;
    struct policy *policy;
    enum input_id input;
    char *path;  /* With its escapes undone. */
    char *query; /* As it came. May be NULL. */
    char *headers[HEADER_COUNT];
    const struct route *route;
    struct body body;
    int64_t arrival_ms;

    unsigned status; /* 0 until it is decided. */
    char *refusal;   /* Why, if request_refuse() decided it. Then `reply` is still empty. */
    const char *reply_type;
    char *own_reply_type;
    char **reply_headers; /* Further lines, without their ends. May be NULL. */
    GString *reply;

    void (*answered)(struct request *request); /* On the loop, after request_run(). */
    void *client;                              /* For that. */

    /* On its way to the journal. */
    struct decoding decoding;
    struct ticket ticket;
    struct receipt receipt;
    struct otlp_sink otlp_outcome;
    struct task task;
};

struct route {
    const char *path; /* NULL for any other. */
    const char *grpc_path;

    /* For a POST. `decode` gives the decoder the body, unless it refuses the
     * request. `acknowledge` answers once the events are synced. */
    void (*decode)(struct request *request, struct decoder *decoder);
    void (*acknowledge)(struct request *request);

    /* For a GET or HEAD. */
    void (*answer)(struct request *request);

    /* Words `refusal` for this path's HTTP clients. NULL gives {"error": ...}. */
    void (*write_error)(struct request *request);

    enum otlp_signal signal;
    bool is_public; /* It needs no token. */
    bool is_page;   /* It is for browsers, and its plugin checks who asks. */
    bool may_block; /* Its `answer` needs a thread. */
};

struct request *request_new(struct connection *connection, enum input_id input);

/* Takes NULL. */
void request_free(struct request *request);

void request_set_target(struct request *request, sb_str target);

/* It keeps the first of each header that is listed above, and ignores the rest. */
void request_add_header(struct request *request, sb_str name, sb_str value);

/* Each of these four returns false if the request is refused. */

bool request_refuse(struct request *request, unsigned status, const char *message);

/* Decides from the target and the headers whether it may go on. */
bool request_admit(struct request *request, const struct connection *connection,
                   const char *method);

bool request_expect_body(struct request *request, uint64_t len);
bool request_add_body(struct request *request, sb_str part);

/* For a request that is whole, or refused. It leads to one call of `answered`, never at once. */
void request_run(struct request *request);

/* Undoes the %-escapes of a part of a URL, unless they are malformed. Free it. */
char *request_unescape(const char *start, const char *end);

/* routes.c: never NULL, but the route of any other path has none. */
const struct route *route_find(const struct request *request);

/* guard.c: the part of request_admit() that asks who sent it. */
bool guard_admit(struct request *request);

#endif
