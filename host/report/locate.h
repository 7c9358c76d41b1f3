/* Finds the ledger's file in a config, without needing what its other sections need. */
#ifndef HOST_REPORT_LOCATE_H
#define HOST_REPORT_LOCATE_H

#include "config/config.h"

/* `instance` chooses among several ledgers, and may be NULL. Free the result. */
char *locate_ledger(const struct config *config, const char *config_path, const char *instance,
                    GError **error);

#endif
