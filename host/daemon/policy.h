/* What [host] says about the daemon, checked and ready for use. */
#ifndef HOST_DAEMON_POLICY_H
#define HOST_DAEMON_POLICY_H

#include "config/config.h"
#include "journal/journal.h"

#include <sys/socket.h>

/* Immutable, and counted, since requests go on using it through a reload. */
struct policy {
    atomic_int references;

    /* These take a restart to change. */
    char *state_dir;
    char *socket;
    char *http; /* NULL if it is off. */
    struct sockaddr_storage address;
    socklen_t address_len;
    uint64_t dedup_window;
    uint64_t max_connections;

    const struct certificate *certificate; /* NULL without TLS, which also takes a restart. */
    char *token;                           /* NULL if none is needed. */
    char **follow;
    struct journal_limits journal;
    uint64_t max_buffered;
    int64_t request_timeout_ms;
    int64_t stop_timeout_ms;
};

struct policy *policy_load(const struct config *config, GError **error);
struct policy *policy_ref(struct policy *policy);
void policy_unref(struct policy *policy);

/* The first key that differs and that a reload cannot change, or NULL. */
const char *policy_needs_restart(const struct policy *old, const struct policy *fresh);

/* Whether an IP address in text, without brackets, is on the loopback. */
bool policy_is_loopback(const char *address);

#endif
