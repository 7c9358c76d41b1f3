/* The handlers that put spend on the books and emit alerts. Their `user` is the books. */
#ifndef BUDGET_COUNT_H
#define BUDGET_COUNT_H

#include <signalbus/plugin.h>

sb_status count_call(const sb_host *host, const sb_event *event, void *user);
sb_status count_amendment(const sb_host *host, const sb_event *event, void *user);

/* A run's total repeats its calls, so its end only says that its account may go. */
sb_status count_end_of_run(const sb_host *host, const sb_event *event, void *user);

#endif
