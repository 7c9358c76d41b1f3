/* Which files are a program's code, so that a reload notices an edit. */
#ifndef EXEC_WATCH_H
#define EXEC_WATCH_H

#include "command.h"

/* Tells the host of the program, of each argument that may be its script, and of the modules beside
 * a Python script. */
void watch_command(const sb_host *host, const struct command *command);

#endif
