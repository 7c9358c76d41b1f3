/* The responders. `user` is the watch. */
#ifndef ALERT_ANSWER_H
#define ALERT_ANSWER_H

#include <signalbus/host.h>

/* /v1/alerts: what is firing. */
sb_status answer_alerts(const sb_host *host, void *user);

/* /v1/budget: whether the asker may go on. */
sb_status answer_budget(const sb_host *host, void *user);

#endif
