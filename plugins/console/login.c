#include "login.h"

#include "common/clock.h"

#include <unistd.h>

enum {
    KEY_BYTES = 24
};

static char *hash_of(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

void logins_init(struct logins *logins, const char *ledger_path)
{
    g_autofree char *hash = hash_of(ledger_path);

    logins->links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    logins->sessions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    logins->cookie_name = g_strdup_printf("signalbus-%.8s=", hash);
}

void logins_clear(struct logins *logins)
{
    g_hash_table_unref(logins->links);
    g_hash_table_unref(logins->sessions);
    g_free(logins->cookie_name);
}

static gboolean has_expired(void *hash, void *expiry, void *unused)
{
    return (int64_t)GPOINTER_TO_SIZE(expiry) <= clock_uptime_seconds();
}

static char *add_key(GHashTable *keys, int64_t seconds)
{
    GString *key = g_string_new(NULL);
    unsigned char bytes[KEY_BYTES];

    if (getentropy(bytes, sizeof bytes) != 0)
        g_error("the kernel gives no random bytes");
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(key, "%02x", bytes[i]);
    g_hash_table_foreach_remove(keys, has_expired, NULL);
    g_hash_table_insert(keys, hash_of(key->str),
                        GSIZE_TO_POINTER(clock_uptime_seconds() + seconds));
    return g_string_free(key, false);
}

static bool is_live(GHashTable *keys, const char *hash)
{
    return !has_expired(NULL, g_hash_table_lookup(keys, hash), NULL);
}

char *logins_new_link(struct logins *logins)
{
    return add_key(logins->links, LINK_SECONDS);
}

bool logins_has_link(const struct logins *logins, const char *key)
{
    g_autofree char *hash = hash_of(key ? key : "");

    return is_live(logins->links, hash);
}

char *logins_redeem(struct logins *logins, const char *key, bool is_secure)
{
    g_autofree char *hash = hash_of(key ? key : "");

    if (!is_live(logins->links, hash))
        return NULL;
    g_hash_table_remove(logins->links, hash);
    g_autofree char *session = add_key(logins->sessions, SESSION_SECONDS);
    return g_strdup_printf("%s%s; Path=/console; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                           logins->cookie_name, session, SESSION_SECONDS,
                           is_secure ? "; Secure" : "");
}

bool logins_admit(const struct logins *logins, const char *cookies)
{
    g_auto(GStrv) each = g_strsplit(cookies ? cookies : "", ";", -1);

    for (char **cookie = each; *cookie; cookie++) {
        if (!g_str_has_prefix(g_strstrip(*cookie), logins->cookie_name))
            continue;
        g_autofree char *hash = hash_of(*cookie + strlen(logins->cookie_name));

        if (is_live(logins->sessions, hash))
            return true;
    }
    return false;
}
