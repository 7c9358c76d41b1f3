#include "common/loopback.h"

#include <arpa/inet.h>
#include <glib.h>

bool loopback_is_host(const char *host)
{
    bool bracketed = *host == '[' && g_str_has_suffix(host, "]");
    g_autofree char *bare = bracketed ? g_strndup(host + 1, strlen(host) - 2) : g_strdup(host);
    struct in_addr v4;
    struct in6_addr v6;

    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, bare, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return g_ascii_strcasecmp(host, "localhost") == 0;
}
