/* Clients that speak the other port's protocol. Their exporters seldom say why nothing arrives. */
#ifndef HOST_SERVER_WRONG_PORT_H
#define HOST_SERVER_WRONG_PORT_H

#include "net/connection.h"

/* Whether the first bytes from a client are the start of HTTP/2. */
bool starts_http2(sb_str first);

/* Each logs what to do instead, and returns that text. Free it. */
char *wrong_port_for_grpc(struct connection *connection);
char *wrong_port_for_http(struct connection *connection);

/* Logs it too, and answers and closes in a way that an HTTP/1 client can show. */
void wrong_port_answer_http(struct connection *connection);

#endif
