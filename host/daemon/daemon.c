/* What the daemon's threads share. */
#include "daemon/daemon.h"

#include "base/lock.h"
#include "supervise/backlog.h"
#include "supervise/fleet.h"

bool blueprint_load(struct blueprint *blueprint, const char *path, GError **error)
{
    struct config *config = config_load(path, error);

    *blueprint = (struct blueprint){0};
    bool ok = config && (blueprint->policy = policy_load(config, error)) &&
              intake_rules_load(&blueprint->rules, config, error) &&
              (blueprint->specs = fleet_load_specs(config, error));
    config_free(config);
    return ok;
}

void blueprint_clear(struct blueprint *blueprint)
{
    g_clear_pointer(&blueprint->policy, policy_unref);
    g_clear_pointer(&blueprint->specs, g_ptr_array_unref);
    intake_rules_clear(&blueprint->rules);
}

struct policy *daemon_policy(struct daemon *daemon)
{
    LOCKED(&daemon->policy_lock);
    return policy_ref(daemon->policy);
}

GArray *daemon_instance_statuses(struct daemon *daemon)
{
    GArray *statuses = g_array_new(false, false, sizeof(struct instance_status));

    g_array_set_clear_func(statuses, (GDestroyNotify)instance_status_clear);
    pthread_rwlock_rdlock(&daemon->instances_lock);
    for (guint i = 0; i < daemon->instances->len; i++) {
        struct instance_status status = instance_status(daemon->instances->pdata[i]);

        g_array_append_val(statuses, status);
    }
    pthread_rwlock_unlock(&daemon->instances_lock);
    return statuses;
}

struct instance *daemon_find_instance(const struct daemon *daemon, const char *name)
{
    for (guint i = 0; i < daemon->instances->len; i++) {
        if (g_str_equal(instance_spec(daemon->instances->pdata[i])->name, name))
            return daemon->instances->pdata[i];
    }
    return NULL;
}

void daemon_retire_absent(const struct daemon *daemon)
{
    g_autoptr(GDir) listing = g_dir_open(daemon->context.folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(daemon->context.folder, name, NULL);

        if (!daemon_find_instance(daemon, name))
            backlog_retire(folder);
    }
}
