/* Writes HTTP/1.1 replies. */
#ifndef HOST_SERVER_HTTP_REPLY_H
#define HOST_SERVER_HTTP_REPLY_H

#include "server/request.h"

/* What the request's own line and headers ask of its reply. */
struct http_manner {
    bool is_head;
    bool stays_open;
    bool is_1_0;
};

/* Appends the reply to a request that is decided. */
void http_reply_write(GString *out, struct request *request, struct http_manner manner);

/* For what is no request at all. */
void http_reply_and_close(struct connection *connection, unsigned status, const char *message);

#endif
