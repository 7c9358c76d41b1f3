#ifndef COMMON_JSON_DIGEST_H
#define COMMON_JSON_DIGEST_H

#include <signalbus/base.h>

/* A hash of valid JSON that ignores spaces and the order of an object's members.
 * Strings and numbers count as they are spelt. */
uint64_t json_digest(sb_str json, uint64_t seed);

#endif
