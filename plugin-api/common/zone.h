/* Time zones as people name them. */
#ifndef COMMON_ZONE_H
#define COMMON_ZONE_H

#include <glib.h>
#include <stdint.h>

/* For the message when zone_parse() refuses a name. */
#define ZONE_EXPECTED "a zone such as UTC, Europe/Berlin or UTC+2"

/* Takes a name from the zone database, or an offset with or without UTC or GMT
 * before it: UTC+2 and +02:00 are both two hours ahead. NULL for anything else. */
GTimeZone *zone_parse(const char *name);

/* What the zone's clocks show at `utc_s`, in seconds since they showed 1970. */
int64_t zone_local_seconds(GTimeZone *zone, int64_t utc_s);

#endif
