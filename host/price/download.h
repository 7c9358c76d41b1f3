/* Gets the text of a price file from an address or a path. */
#ifndef HOST_PRICE_DOWNLOAD_H
#define HOST_PRICE_DOWNLOAD_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct download {
    char *source; /* The path, or the address without its password and query. */
    GString *text;
    int64_t date_ns; /* The day of its last change, or today if that is not known. */
};

/* Clear `download` afterwards, whatever the result. */
bool download_get(struct download *download, const char *from, GError **error);
void download_clear(struct download *download);

#endif
