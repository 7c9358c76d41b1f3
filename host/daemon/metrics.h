/* The Prometheus text format, for /metrics. */
#ifndef HOST_DAEMON_METRICS_H
#define HOST_DAEMON_METRICS_H

#include "daemon/daemon.h"

void metrics_write_host(GString *out, struct daemon *daemon);

/* Appends several plugins' documents as one, in which each family stands
 * together under one HELP and one TYPE line, as the format demands. */
void metrics_regroup(GString *out, const char *documents);

#endif
