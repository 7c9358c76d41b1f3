/* What [host] says about the daemon, checked and ready for use. */
#ifndef HOST_SERVER_POLICY_H
#define HOST_SERVER_POLICY_H

#include "config/config.h"
#include "journal/journal.h"
#include "net/address.h"
#include "net/tls.h"

/* Immutable, and counted, since requests go on using it through a reload. */
struct policy {
    atomic_int references;

    /* These take a restart to change. */
    char *state_dir;
    char *socket;
    struct address http; /* Each has no length if it is off. */
    struct address grpc;
    bool grpc_is_default; /* The config does not ask for it, so a taken port is no error. */
    uint64_t dedup_window;
    int64_t call_memory;
    int64_t session_timeout_ms;
    uint64_t max_connections;
    int64_t log_format;

    struct certificate *certificate; /* NULL without TLS, which also takes a restart. */
    char *token;                     /* NULL if none is needed. */
    char **follow;
    const char *event_types; /* For declared_use(). */
    struct journal_limits journal;
    uint64_t max_buffered; /* Lowered to fit a limit on the memory of the process. */
    int64_t request_timeout_ms;
    int64_t stop_timeout_ms;
};

struct policy *policy_load(const struct config *config, GError **error);
struct policy *policy_ref(struct policy *policy);
void policy_unref(struct policy *policy);

/* The first key that differs and that a reload cannot change, or NULL. */
const char *policy_needs_restart(const struct policy *old, const struct policy *fresh);

#endif
