/* Sends export requests over one connection, one at a time. It exits unless each succeeds. */
#ifndef TESTS_BENCH_SENDER_H
#define TESTS_BENCH_SENDER_H

#include <signalbus/base.h>
#include <stdbool.h>

struct sender {
    int fd;
    const char *type;
    bool is_zipped;
    void *session; /* For gRPC. NULL at first. */
};

void send_http(struct sender *sender, sb_str body);
void send_grpc(struct sender *sender, sb_str body);

#endif
