/* What a logger writes on a line before the JSON: a time, a level, a name. */
#ifndef HOST_INPUT_PREFIX_H
#define HOST_INPUT_PREFIX_H

#include <glib.h>
#include <signalbus/base.h>

/* The line's object. Null if there is none, or what is around it is not a logger's. */
sb_str prefix_skip(sb_str line);

/* The first date and time in a prefix, or 0. */
int64_t prefix_time(sb_str prefix, GTimeZone *zone);

#endif
