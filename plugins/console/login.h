/* Who may see the console. A link's key works once, and is traded for a session's. Both are kept
 * in memory alone, so a restart signs everyone out. */
#ifndef CONSOLE_LOGIN_H
#define CONSOLE_LOGIN_H

#include <glib.h>
#include <stdbool.h>

enum {
    LINK_SECONDS = 5 * 60,
    SESSION_SECONDS = 7 * 24 * 3600,
};

struct logins {
    /* From a key's SHA-256 to its expiry. Looking up a hash gives no key away by its timing. */
    GHashTable *links;
    GHashTable *sessions;
    char *cookie_name; /* Its own, since all ports of a machine share their cookies. */
};

void logins_init(struct logins *logins, const char *ledger_path);
void logins_clear(struct logins *logins);

/* The key for a link. Free it. */
char *logins_new_link(struct logins *logins);

/* Whether `key`, which may be NULL, is that of a live link. It does not use the link up. */
bool logins_has_link(const struct logins *logins, const char *key);

/* The value of Set-Cookie for a new session, to free. NULL unless `key` is that of a live link. */
char *logins_redeem(struct logins *logins, const char *key, bool is_secure);

/* `cookies` is the Cookie header, or NULL. */
bool logins_admit(const struct logins *logins, const char *cookies);

#endif
