/* Replaces the installed price table. */
#ifndef HOST_PRICE_UPDATE_H
#define HOST_PRICE_UPDATE_H

#include "config/config.h"

struct price_update {
    const char *from; /* An address or a path. */
    bool accepts_losses;
};

/* Gets a table, checks it and installs it, and appends what changed. On a failure nothing has. */
bool price_update(const struct price_update *update, const struct config *config, GString *out,
                  GError **error);

#endif
