/* Tells the daemon of a hook's tool call, and asks whether its session may go on. */
#ifndef HOST_GUARD_ASK_H
#define HOST_GUARD_ASK_H

#include "guard/hook.h"

/* All but `url` and `labels` may be NULL. */
struct asking {
    const char *url;
    const char *token;
    const char *ca_file;
    const char *service;
    char **labels; /* Names and values in turn. */
    int64_t timeout_ms;
};

/* False if there is no answer. Otherwise `*reason`, to be freed, is NULL if it may go on. */
bool ask_daemon(const struct asking *asking, const struct hook *hook, char **reason,
                GError **error);

#endif
