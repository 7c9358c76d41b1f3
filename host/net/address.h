/* A TCP address to listen on. */
#ifndef HOST_NET_ADDRESS_H
#define HOST_NET_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct address {
    struct sockaddr_storage storage;
    socklen_t len; /* 0 for none. */
};

/* Takes HOST:PORT, [V6]:PORT, :PORT for every interface, or PORT for the loopback. */
bool address_parse(struct address *address, const char *text);

bool address_equal(const struct address *a, const struct address *b);
bool address_is_loopback(const struct address *address);
uint16_t address_port(const struct address *address);
void address_set_port(struct address *address, uint16_t port);

/* HOST:PORT or [V6]:PORT, in numbers. Free it. */
char *address_text(const struct address *address);

/* Returns a socket that does not block, or -1 with errno set. A port of 0 becomes the chosen one.
 */
int address_listen(struct address *address);

#endif
