#include "server/wrong_port.h"

#include "server/http_reply.h"

bool starts_http2(sb_str first)
{
    static const char preface[] = "PRI * HTTP/2.0";

    return memcmp(first.ptr, preface, MIN(first.len, sizeof preface - 1)) == 0;
}

static char *advise(struct connection *connection, const char *spoken, const char *expected,
                    enum input_id right, const char *setting)
{
    struct port *port = connection->port;
    const char *address = server_of(connection)->addresses[right];
    g_autofree char *way = address ? g_strconcat("send it to ", address, NULL)
                                   : g_strconcat("turn ", right == INPUT_GRPC ? "grpc" : "http",
                                                 " on in [host]", NULL);
    char *advice =
        g_strdup_printf("a client spoke %s to %s, which takes %s; %s, or give the client "
                        "OTEL_EXPORTER_OTLP_PROTOCOL=%s",
                        spoken, port->name, expected, way, setting);

    log_complain(&port->complaints.protocol, "%s", advice);
    return advice;
}

char *wrong_port_for_grpc(struct connection *connection)
{
    return advise(connection, "gRPC or HTTP/2", "HTTP/1.1", INPUT_GRPC, "http/protobuf");
}

char *wrong_port_for_http(struct connection *connection)
{
    return advise(connection, "HTTP", "gRPC", INPUT_HTTP, "grpc");
}

void wrong_port_answer_http(struct connection *connection)
{
    g_autofree char *advice = wrong_port_for_http(connection);

    http_reply_and_close(connection, HTTP_STATUS_BAD_REQUEST, advice);
}
