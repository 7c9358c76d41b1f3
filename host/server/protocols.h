/* What the daemon speaks on its ports. */
#ifndef HOST_SERVER_PROTOCOLS_H
#define HOST_SERVER_PROTOCOLS_H

#include "net/connection.h"

extern const struct protocol protocol_http;
extern const struct protocol protocol_grpc;

/* On the Unix socket, a client sends events in any form, and gets a receipt when
 * it shuts its side down. Or it sends one line: COMMAND_MARK and the command's
 * words, quoted as for a shell. The reply starts with COMMAND_OK, or is an error. */
extern const struct protocol protocol_socket;

#define COMMAND_MARK "!"
#define COMMAND_OK "ok\n"

#endif
