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
    struct page_folders page_folders;
    struct server *server;
    struct follower *_Atomic follower; /* A command may come before it has started. */
    struct quota descriptors;          /* For connections and followed files. */

    /* Held through the start and each reload, so that one runs at a time. Taken before `admin`. */
    pthread_mutex_t reloading;

    /* Held through a skip, a replay, and those steps of a reload that wait for no plugin. */
    pthread_mutex_t admin;
    const GPtrArray *reload_claims; /* The instances that a reload is stopping or starting. */

    /* Held while the inputs' state is saved, and through a backup. */
    pthread_mutex_t saving;

    /* Changed only with `reloading` and `admin` held too. Either is enough to read them. */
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

/* Clear it in any case. It does not read the plugins' files. */
bool blueprint_load(struct blueprint *blueprint, const char *path, GError **error);
void blueprint_clear(struct blueprint *blueprint);

/* Runs a plugin's `check`, and refuses it if it writes a file that `policy` follows. */
bool blueprint_check_plugin(const struct spec *spec, const struct policy *policy,
                            const atomic_bool *cancel, GError **error);
bool blueprint_check_outputs(const struct spec *spec, const GPtrArray *outputs,
                             const struct policy *policy, GError **error);

enum daemon_ending {
    DAEMON_STOPPED,
    DAEMON_BAD_CONFIG,
    DAEMON_FAILED, /* A later try may succeed with the same config. */
};

/* Serves until SIGTERM or SIGINT. */
enum daemon_ending daemon_run(const char *config_path, GError **error);

/* Any thread may call the rest. */

/* Unref the result. */
struct policy *daemon_policy(struct daemon *daemon);

/* An array of struct instance_status, which it clears. */
GArray *daemon_instance_statuses(struct daemon *daemon);

/* The paths that the plugins have opened to write. It waits for no reload. Free with g_strfreev().
 */
char **daemon_output_paths(struct daemon *daemon);

/* With `reloading` or `admin` held. NULL if there is none of that name. */
struct instance *daemon_find_instance(const struct daemon *daemon, const char *name);

/* Marks the stored instances that are not open as removed. With `admin` held. */
void daemon_retire_absent(const struct daemon *daemon);

/* reload.c: applies the config file as it is now, or changes nothing. `summary`
 * gets what was done. */
bool daemon_reload(struct daemon *daemon, GString *summary, GError **error);

/* reload.c, with `reloading` held: gives the instance a new worker, from its plugin's file as that
 * is now. If that one cannot start, the old build goes on. */
bool daemon_restart(struct daemon *daemon, struct instance *instance, GError **error);

#endif
