#include "net/address.h"

#include "base/io.h"
#include "common/loopback.h"

#include <glib.h>
#include <netdb.h>
#include <netinet/tcp.h>

bool address_parse(struct address *address, const char *text)
{
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    g_autofree char *host = colon ? g_strndup(text, (size_t)(colon - text)) : g_strdup("localhost");
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found;

    g_strstrip(g_strdelimit(host, "[]", ' '));
    /* A client that says "localhost" tries IPv4 too; one that says 127.0.0.1 tries nothing else. */
    const char *name = !*host ? "0.0.0.0" : g_str_equal(host, "localhost") ? "127.0.0.1" : host;
    if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL) ||
        getaddrinfo(name, port, &hints, &found) != 0)
        return false;
    *address = (struct address){.len = found->ai_addrlen};
    memcpy(&address->storage, found->ai_addr, address->len);
    freeaddrinfo(found);
    return true;
}

bool address_equal(const struct address *a, const struct address *b)
{
    return a->len == b->len && memcmp(&a->storage, &b->storage, a->len) == 0;
}

static char *host_text(const struct address *address)
{
    char host[NI_MAXHOST] = "";

    getnameinfo((const struct sockaddr *)&address->storage, address->len, host, sizeof host, NULL,
                0, NI_NUMERICHOST);
    return g_strdup(host);
}

bool address_is_loopback(const struct address *address)
{
    g_autofree char *host = host_text(address);

    return loopback_is_host(host);
}

_Static_assert(offsetof(struct sockaddr_in, sin_port) == offsetof(struct sockaddr_in6, sin6_port),
               "both families keep the port in one place");

uint16_t address_port(const struct address *address)
{
    in_port_t port;

    memcpy(&port, (const char *)&address->storage + offsetof(struct sockaddr_in, sin_port),
           sizeof port);
    return ntohs(port);
}

void address_set_port(struct address *address, uint16_t port)
{
    memcpy((char *)&address->storage + offsetof(struct sockaddr_in, sin_port),
           &(in_port_t){htons(port)}, sizeof(in_port_t));
}

char *address_text(const struct address *address)
{
    g_autofree char *host = host_text(address);

    return g_strdup_printf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, address_port(address));
}

int address_listen(struct address *address)
{
    struct sockaddr *generic = (struct sockaddr *)&address->storage;
    int fd = socket(generic->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const int on = 1;

    /* Connections inherit TCP_NODELAY, without which a reply may wait for an acknowledgement. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(fd, generic, address->len) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, generic, &address->len) != 0)
        io_close(&fd);
    return fd;
}
