/* Moves calls to the label of their run when it ends, for the calls that the host cannot amend
 * since they have no id. These are handlers for `by = labels.NAME`, whose `user` is the books. */
#ifndef BUDGET_RUN_LABEL_H
#define BUDGET_RUN_LABEL_H

#include <signalbus/plugin.h>

/* In place of count_call(). */
sb_status run_label_count_call(const sb_host *host, const sb_event *event, void *user);
sb_status run_label_pass_on(const sb_host *host, const sb_event *event, void *user);

#endif
