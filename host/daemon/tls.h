/* The certificate of the HTTPS port, which a reload can renew. */
#ifndef HOST_DAEMON_TLS_H
#define HOST_DAEMON_TLS_H

#include <glib.h>
#include <gnutls/abstract.h>

/* Never freed, since a connection may use it for as long as it lasts. Loading
 * the same files again gives the same one. For one thread at a time. */
const struct certificate *tls_load(const char *cert_path, const char *key_path, GError **error);

/* Makes it the one that new connections get. */
void tls_use(const struct certificate *certificate);

/* For libmicrohttpd. */
gnutls_certificate_retrieve_function2 tls_retrieve;

#endif
