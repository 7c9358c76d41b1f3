#ifndef COMMON_TIMESTAMP_H
#define COMMON_TIMESTAMP_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

/* Reads RFC 3339, with `T` or a space, or an epoch number whose size tells its
 * unit: seconds, milliseconds, microseconds or nanoseconds. A time without a
 * zone is in `zone`. False unless it is a real time from 1970 to 2262. */
bool timestamp_parse(sb_str text, GTimeZone *zone, int64_t *ns);

#endif
