/* `signalbus serve`: the journal on disk, its inputs, and the instances that read it. */
#ifndef HOST_DAEMON_DAEMON_H
#define HOST_DAEMON_DAEMON_H

#include "follow/follow.h"
#include "server/server.h"
#include "supervise/instance.h"

#include <pthread.h>

struct daemon {
    const char *config_path;
    int64_t started_ms;
    struct context context;
    struct server *server;
    struct follower *_Atomic follower; /* A command may come before it has started. */
    struct quota descriptors;          /* For connections and followed files. */

    atomic_bool stopping;

    /* Held through a reload, a skip, a replay and the shutdown. */
    pthread_mutex_t admin;

    /* Changed only with `admin` held too, which is then enough to read them. */
    pthread_rwlock_t instances_lock;
    GPtrArray *instances;
    pthread_mutex_t policy_lock;
    struct policy *policy;
};

/* Everything that a config holds for the daemon. */
struct blueprint {
    struct policy *policy;
    struct intake_rules rules;
    GPtrArray *specs;
};

/* Clear it in any case. It does not load the plugins. */
bool blueprint_load(struct blueprint *blueprint, const char *path, GError **error);
void blueprint_clear(struct blueprint *blueprint);

/* Serves until SIGTERM or SIGINT. False if it cannot start. */
bool daemon_run(const char *config_path, GError **error);

/* Any thread may call the rest. */

/* Unref the result. */
struct policy *daemon_policy(struct daemon *daemon);

/* An array of struct instance_status, which it clears. */
GArray *daemon_instance_statuses(struct daemon *daemon);

/* With `admin` held. NULL if there is none of that name. */
struct instance *daemon_find_instance(const struct daemon *daemon, const char *name);

/* Marks the stored instances that are not open as removed. With `admin` held. */
void daemon_retire_absent(const struct daemon *daemon);

/* reload.c: applies the config file as it is now, or changes nothing. `summary`
 * gets what was done. */
bool daemon_reload(struct daemon *daemon, GString *summary, GError **error);

#endif
