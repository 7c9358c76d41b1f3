/* Tells this machine from others, without a look-up. */
#ifndef COMMON_LOOPBACK_H
#define COMMON_LOOPBACK_H

#include <stdbool.h>

/* Whether `host`, which has no port, is "localhost" or a loopback address. An
 * IPv6 address may be in brackets. */
bool loopback_is_host(const char *host);

#endif
