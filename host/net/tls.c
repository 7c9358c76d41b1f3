#include "net/tls.h"

#include "base/error.h"

#include <gnutls/gnutls.h>
#include <stdatomic.h>

#define PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

enum {
    LARGEST_RECORD = 16 << 10
};

struct certificate {
    atomic_int references;
    gnutls_certificate_credentials_t credentials;
};

struct tls {
    gnutls_session_t session;
    struct certificate *certificate;
    bool is_established;
    const char *handshake_failure;
};

static gnutls_datum_t datum_of(const char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

struct certificate *certificate_load(const char *cert_path, const char *key_path, GError **error)
{
    g_autofree char *chain = NULL;
    g_autofree char *key = NULL;

    if (!g_file_get_contents(cert_path, &chain, NULL, error) ||
        !g_file_get_contents(key_path, &key, NULL, error))
        return NULL;
    struct certificate *certificate = certificate_ref(g_new0(struct certificate, 1));
    gnutls_datum_t chain_datum = datum_of(chain);
    gnutls_datum_t key_datum = datum_of(key);
    int result = gnutls_certificate_allocate_credentials(&certificate->credentials);

    if (result >= 0)
        result = gnutls_certificate_set_x509_key_mem(certificate->credentials, &chain_datum,
                                                     &key_datum, GNUTLS_X509_FMT_PEM);
    if (result >= 0)
        return certificate;
    error_set(error, "expected a PEM chain and its unencrypted key: %s", gnutls_strerror(result));
    certificate_unref(certificate);
    return NULL;
}

struct certificate *certificate_ref(struct certificate *certificate)
{
    if (certificate)
        certificate->references++;
    return certificate;
}

void certificate_unref(struct certificate *certificate)
{
    if (!certificate || --certificate->references > 0)
        return;
    if (certificate->credentials)
        gnutls_certificate_free_credentials(certificate->credentials);
    g_free(certificate);
}

struct tls *tls_new(struct certificate *certificate, int fd, const char *const protocols[2])
{
    const gnutls_datum_t names[] = {datum_of(protocols[0]), datum_of(protocols[1])};
    gnutls_session_t session;

    if (gnutls_init(&session, GNUTLS_SERVER | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL) < 0)
        return NULL;
    if (gnutls_priority_set_direct(session, PRIORITIES, NULL) < 0 ||
        gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, certificate->credentials) < 0 ||
        gnutls_alpn_set_protocols(session, names, G_N_ELEMENTS(names),
                                  GNUTLS_ALPN_SERVER_PRECEDENCE) < 0) {
        gnutls_deinit(session);
        return NULL;
    }
    gnutls_transport_set_int(session, fd);
    return g_memdup2(&(struct tls){session, certificate_ref(certificate)}, sizeof(struct tls));
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    gnutls_deinit(tls->session);
    certificate_unref(tls->certificate);
    g_free(tls);
}

static ssize_t as_system_result(ssize_t result)
{
    if (result >= 0)
        return result;
    errno = result == GNUTLS_E_AGAIN || result == GNUTLS_E_INTERRUPTED ? EAGAIN : EPROTO;
    return -1;
}

static int shake_hands(struct tls *tls)
{
    int result = gnutls_handshake(tls->session);

    if (result == GNUTLS_E_FATAL_ALERT_RECEIVED) {
        tls->handshake_failure = gnutls_alert_get_name(gnutls_alert_get(tls->session));
    } else if (gnutls_error_is_fatal(result)) {
        tls->handshake_failure = gnutls_strerror(result);
        gnutls_alert_send_appropriate(tls->session, result);
    }
    return result;
}

const char *tls_handshake_failure(const struct tls *tls)
{
    return tls->handshake_failure;
}

ssize_t tls_read(struct tls *tls, char *data, size_t size)
{
    ssize_t result = tls->is_established ? 0 : shake_hands(tls);
    size_t done = 0;

    if (result < 0)
        return as_system_result(result);
    tls->is_established = true;
    /* Whole records only, so that nothing waits inside the library, where epoll cannot see it. */
    while (size - done >= LARGEST_RECORD &&
           (result = gnutls_record_recv(tls->session, data + done, size - done)) > 0)
        done += (size_t)result;
    return done > 0 ? (ssize_t)done : as_system_result(result);
}

ssize_t tls_write(struct tls *tls, const char *data, size_t len)
{
    return as_system_result(gnutls_record_send(tls->session, data, len));
}

bool tls_needs_to_write(const struct tls *tls)
{
    return !tls->is_established && gnutls_record_get_direction(tls->session) == 1;
}

void tls_end(struct tls *tls)
{
    if (tls->is_established)
        gnutls_bye(tls->session, GNUTLS_SHUT_WR);
}
