#include "daemon/tls.h"

#include "base/error.h"

#include <stdatomic.h>

enum {
    LONGEST_CHAIN = 16
};

struct certificate {
    gnutls_pcert_st chain[LONGEST_CHAIN];
    unsigned length;
    gnutls_privkey_t key;
};

static const struct certificate *_Atomic current;

static gnutls_datum_t datum_of(char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

/* Only this way of loading checks that the two belong together. */
static int check_pair(const gnutls_datum_t *chain, const gnutls_datum_t *key)
{
    gnutls_certificate_credentials_t credentials;
    int result = gnutls_certificate_allocate_credentials(&credentials);

    if (result < 0)
        return result;
    result = gnutls_certificate_set_x509_key_mem(credentials, chain, key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return result;
}

static struct certificate *parse(gnutls_datum_t chain, gnutls_datum_t key, GError **error)
{
    struct certificate parsed = {.length = LONGEST_CHAIN};
    int result = check_pair(&chain, &key);

    if (result >= 0)
        result = gnutls_pcert_list_import_x509_raw(parsed.chain, &parsed.length, &chain,
                                                   GNUTLS_X509_FMT_PEM, 0);
    if (result >= 0)
        result = gnutls_privkey_init(&parsed.key);
    if (result >= 0)
        result = gnutls_privkey_import_x509_raw(parsed.key, &key, GNUTLS_X509_FMT_PEM, NULL, 0);
    if (result >= 0)
        return g_memdup2(&parsed, sizeof parsed);
    error_set(error, "expected a PEM chain and its unencrypted key: %s", gnutls_strerror(result));
    return NULL;
}

const struct certificate *tls_load(const char *cert_path, const char *key_path, GError **error)
{
    static GHashTable *loaded;
    g_autofree char *chain = NULL;
    g_autofree char *key = NULL;

    if (!g_file_get_contents(cert_path, &chain, NULL, error) ||
        !g_file_get_contents(key_path, &key, NULL, error))
        return NULL;
    if (!loaded)
        loaded = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *both = g_strconcat(chain, key, NULL);
    struct certificate *certificate = g_hash_table_lookup(loaded, both);
    if (!certificate && (certificate = parse(datum_of(chain), datum_of(key), error)))
        g_hash_table_insert(loaded, g_steal_pointer(&both), certificate);
    return certificate;
}

void tls_use(const struct certificate *certificate)
{
    current = certificate;
}

int tls_retrieve(gnutls_session_t session, const gnutls_datum_t *authorities, int authority_count,
                 const gnutls_pk_algorithm_t *algorithms, int algorithm_count,
                 gnutls_pcert_st **chain, unsigned *length, gnutls_privkey_t *key)
{
    const struct certificate *certificate = current;

    *chain = (gnutls_pcert_st *)certificate->chain;
    *length = certificate->length;
    *key = certificate->key;
    return 0;
}
