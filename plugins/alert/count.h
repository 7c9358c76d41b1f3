/* Puts events into their keys' windows. */
#ifndef ALERT_COUNT_H
#define ALERT_COUNT_H

#include <signalbus/host.h>

/* The handler for events and amendments. `user` is the watch. */
sb_status count_event(const sb_host *host, const sb_event *event, void *user);

#endif
