/* The variables that the packaged service has, for the commands that read its config from outside.
 * Call these while there is one thread. */
#ifndef HOST_CONFIG_SERVICE_H
#define HOST_CONFIG_SERVICE_H

#include <glib.h>
#include <stdbool.h>

/* For `check`: they replace the caller's own, and each slip in their file is logged.
 * It does nothing for another config than the package's. */
bool service_take_variables(const char *config, GError **error);

/* For other commands: it adds those of /etc/signalbus/env that the caller lacks, if it can. */
void service_borrow_variables(const char *config);

#endif
