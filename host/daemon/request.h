/* One HTTP request, and the parts that deal with it. */
#ifndef HOST_DAEMON_REQUEST_H
#define HOST_DAEMON_REQUEST_H

#include "daemon/daemon.h"

#include <microhttpd.h>

#define TYPE_JSON "application/json"
#define TYPE_TEXT "text/plain; charset=utf-8"

enum {
    BODY_MAX_BYTES = 64 << 20
};

struct request {
    struct daemon *daemon;
    struct policy *policy;
    struct MHD_Connection *connection;
    const struct route *route;
    const char *path;

    GString *body;
    size_t buffered; /* Its share of max_buffered. */
    bool unread;     /* It was answered while its body may still be coming. */
    bool is_counted; /* Among those that a shutdown waits for. */

    unsigned status; /* 0 until it is answered. */
    const char *reply_type;
    char *own_reply_type;
    GString *reply;
};

struct route {
    const char *path;
    bool takes_body; /* POST; otherwise GET or HEAD. */
    bool is_public;  /* It needs no token. */
    void (*answer)(struct request *request);
    /* Words an error for this path's clients. NULL gives {"error": ...}. */
    void (*write_error)(struct request *request, const char *message);
};

/* request.c */
/* NULL if the request has no such header. */
const char *request_header(const struct request *request, const char *name);
/* Answers with an error, and returns false. */
bool request_refuse(struct request *request, unsigned status, const char *message);
/* Journals the decoder's records, or answers 503. */
bool request_submit(struct request *request, struct decoder *decoder, struct intake_counts *counts);
enum MHD_Result request_send(struct request *request);

/* guard.c: refuses the request and returns false if it may not go on. */
bool guard_admit(struct request *request, const char *method);

/* body.c: the same. */
bool body_check_length(struct request *request);
bool body_add(struct request *request, const char *data, size_t len);
bool body_decompress(struct request *request);

/* http_events.c, http_otlp.c and http_get.c */
void http_answer_events(struct request *request);
void http_answer_otlp(struct request *request);
void http_write_otlp_error(struct request *request, const char *message);
void http_answer_health(struct request *request);
void http_answer_metrics(struct request *request);
void http_answer_plugin(struct request *request);

#endif
