/* Tells the log of custom events that were probably meant to be of a built-in type. */
#ifndef HOST_EVENT_NEAR_MISS_H
#define HOST_EVENT_NEAR_MISS_H

#include "json/json.h"

/* The types that need no further look, by hash. For one thread at a time. Zero it to start. */
struct near_misses {
    uint64_t settled[64];
};

/* Logs once for each type that is a slip away from a built-in one and has its fields. */
void near_miss_check(struct near_misses *known, struct json_parser *parser, const struct json *root,
                     sb_str type);

#endif
