/* The rules for allow_connect. */
#include "sandbox/internal.h"

enum {
    DNS_PORT = 53,
    ANY_LOCAL_PORT = 0,
};

static void allow_port(struct sandbox *sandbox, uint16_t port, enum port_rights rights)
{
    if (!landlock_allow_port(sandbox->confinement.rules_fd, port, rights) && !sandbox->cause)
        sandbox->cause = errno;
}

static bool need_version(const struct sandbox *sandbox, int version, const char *what,
                         GError **error)
{
    if (sandbox->version >= version)
        return true;
    return section_error(sandbox->section, "allow_connect", error,
                         "allow_connect: %s; this kernel has version %d of Landlock, not %d", what,
                         sandbox->version, version);
}

static bool allow_socket(struct sandbox *sandbox, const char *item, GError **error)
{
    g_autofree char *path = section_path(sandbox->section, item);

    if (!need_version(sandbox, LANDLOCK_WITH_UNIX_SOCKETS, "a Unix socket needs Linux 7.1", error))
        return false;
    sandbox->confinement.allows_unix_sockets = true;
    paths_allow(sandbox, path, MAY_USE_SOCKET);
    return true;
}

static bool allow_udp(struct sandbox *sandbox, uint16_t port, GError **error)
{
    if (!need_version(sandbox, LANDLOCK_WITH_UDP, "a UDP port needs Linux 7.2", error))
        return false;
    sandbox->confinement.allows_udp = true;
    allow_port(sandbox, ANY_LOCAL_PORT, MAY_BIND_UDP);
    allow_port(sandbox, port, MAY_SEND_UDP);
    return true;
}

static bool allow_item(struct sandbox *sandbox, const char *item, GError **error)
{
    g_autofree char *number = g_strndup(item, strspn(item, G_CSET_DIGITS));
    const char *protocol = item + strlen(number);
    guint64 port;
    bool has_port = g_ascii_string_to_unsigned(number, 10, 1, UINT16_MAX, &port, NULL);

    if (has_match("^[.~]*/", item))
        return allow_socket(sandbox, item, error);
    if (has_port && g_ascii_strcasecmp(protocol, "/udp") == 0)
        return allow_udp(sandbox, (uint16_t)port, error);
    if (!has_port || (*protocol && g_ascii_strcasecmp(protocol, "/tcp") != 0))
        return section_error(sandbox->section, "allow_connect", error,
                             "allow_connect: expected ports or sockets with commas between, such "
                             "as 443, 8125/udp or "
                             "/run/app.sock; the kernel cannot tell one host from another");
    allow_port(sandbox, (uint16_t)port, MAY_CONNECT_TCP);
    allow_port(sandbox, DNS_PORT, MAY_CONNECT_TCP);
    return true;
}

bool network_allow(struct sandbox *sandbox, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);

    for (char **item = items; *item; item++) {
        if (!*g_strstrip(*item))
            continue;
        if (!allow_item(sandbox, *item, error))
            return false;
        g_string_append_printf(sandbox->connections, "%s%s", sandbox->connections->len ? ", " : "",
                               *item);
    }
    return true;
}
