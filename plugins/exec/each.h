/* `mode = each`: one process for one event, whose exit status is the result. */
#ifndef EXEC_EACH_H
#define EXEC_EACH_H

#include "group.h"

sb_status each_run(const sb_host *host, const struct command *command, struct group *group,
                   const sb_event *event);

#endif
