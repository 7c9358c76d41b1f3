/* One unary gRPC call: its message's framing, and its answer. For the loop's thread only. */
#ifndef HOST_SERVER_GRPC_CALL_H
#define HOST_SERVER_GRPC_CALL_H

#include "server/request.h"

#include <nghttp2/nghttp2.h>

enum {
    GRPC_PREFIX_SIZE = 5 /* Whether the message is compressed, and its length. */
};

struct grpc_call {
    struct connection *connection;
    struct request *request;
    int32_t stream;
    enum {
        CALL_RECEIVING,
        CALL_RUNNING, /* The request is out of our hands. */
        CALL_ANSWERED
    } state;
    bool is_post;
    bool stream_is_closed;
    int64_t deadline_ms; /* For receiving, and for taking the answer. */
    GList link;

    uint8_t prefix[GRPC_PREFIX_SIZE];
    size_t prefix_len;
    size_t reply_sent;
};

void grpc_call_add_header(struct grpc_call *call, sb_str name, sb_str value);

/* Each returns false if the request is refused. */
bool grpc_call_admit(struct grpc_call *call);
bool grpc_call_add_data(struct grpc_call *call, sb_str data);
bool grpc_call_end(struct grpc_call *call);

/* Submits the answer to its decided request. The call must outlive the stream. */
bool grpc_call_answer(struct grpc_call *call, nghttp2_session *session);

#endif
