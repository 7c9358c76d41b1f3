/* Stores a downloaded price file in the form that files.h describes. */
#ifndef HOST_PRICE_INSTALL_H
#define HOST_PRICE_INSTALL_H

#include "price/download.h"

/* Replaces `path` in one step, or leaves it as it was. table_read() must have accepted the text. */
bool price_install(const struct download *download, const char *path, GError **error);

#endif
