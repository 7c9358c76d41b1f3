/* The server's side of TLS, on a socket that does not block. */
#ifndef HOST_NET_TLS_H
#define HOST_NET_TLS_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

enum {
    TLS_HANDSHAKE_BYTE = 0x16 /* The first that a client sends. */
};

/* Counted, since a connection uses it through a reload. Any thread may call these. */
struct certificate;

struct certificate *certificate_load(const char *cert_path, const char *key_path, GError **error);

/* Both take NULL. */
struct certificate *certificate_ref(struct certificate *certificate);
void certificate_unref(struct certificate *certificate);

struct tls;

/* `protocols` are two ALPN names, of which the first is preferred. NULL if memory runs out. */
struct tls *tls_new(struct certificate *certificate, int fd, const char *const protocols[2]);
void tls_free(struct tls *tls);

/* These return as recv() and send() do. Reading does the handshake first, and needs
 * room for a whole record. After EAGAIN, write the same bytes again, or more. */
ssize_t tls_read(struct tls *tls, char *data, size_t size);
ssize_t tls_write(struct tls *tls, const char *data, size_t len);

/* Whether a handshake waits for the socket to take more. Call tls_read() once it does. */
bool tls_needs_to_write(const struct tls *tls);

/* Why the handshake failed, or NULL if it has not. */
const char *tls_handshake_failure(const struct tls *tls);

/* Says that nothing more will be written, if the socket takes that at once. */
void tls_end(struct tls *tls);

#endif
