/* What `signalbus status` prints. */
#ifndef HOST_DAEMON_STATUS_H
#define HOST_DAEMON_STATUS_H

#include "daemon/daemon.h"

void status_write_text(GString *out, struct daemon *daemon);
void status_write_json(GString *out, struct daemon *daemon);

#endif
