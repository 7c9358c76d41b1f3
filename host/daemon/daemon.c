/* What the daemon's threads share. */
#include "daemon/daemon.h"

#include "base/lock.h"
#include "follow/pattern.h"
#include "supervise/child.h"
#include "supervise/fleet.h"
#include "supervise/stored.h"

bool blueprint_load(struct blueprint *blueprint, const char *path, GError **error)
{
    struct config *config = config_load(path, error);

    *blueprint = (struct blueprint){0};
    bool ok = config && (blueprint->policy = policy_load(config, error)) &&
              intake_rules_load(&blueprint->rules, config, error) &&
              (blueprint->specs = fleet_read_specs(config, error));
    config_free(config);
    return ok;
}

void blueprint_clear(struct blueprint *blueprint)
{
    g_clear_pointer(&blueprint->policy, policy_unref);
    g_clear_pointer(&blueprint->specs, g_ptr_array_unref);
    intake_rules_clear(&blueprint->rules);
}

bool blueprint_check_outputs(const struct spec *spec, const GPtrArray *outputs,
                             const struct policy *policy, GError **error)
{
    g_autoptr(GError) cause = NULL;

    for (guint i = 0; policy && i < outputs->len; i++) {
        if (!patterns_check_output(policy->follow, outputs->pdata[i], &cause))
            return section_error(spec->section, NULL, error, "%s", cause->message);
    }
    return true;
}

bool blueprint_check_plugin(const struct spec *spec, const struct policy *policy,
                            const atomic_bool *cancel, GError **error)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(g_free);
    struct errand errand = {JOB_CHECK, .cancel = cancel, .outputs = outputs};

    return child_run_errand(spec, errand, error) &&
           blueprint_check_outputs(spec, outputs, policy, error);
}

char **daemon_output_paths(struct daemon *daemon)
{
    GPtrArray *paths = g_ptr_array_new();

    pthread_rwlock_rdlock(&daemon->instances_lock);
    for (guint i = 0; i < daemon->instances->len; i++)
        instance_add_outputs(daemon->instances->pdata[i], paths);
    pthread_rwlock_unlock(&daemon->instances_lock);
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, false);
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
        if (instance_has_name(daemon->instances->pdata[i], name))
            return daemon->instances->pdata[i];
    }
    return NULL;
}

void daemon_retire_absent(const struct daemon *daemon)
{
    g_autoptr(GDir) listing = g_dir_open(daemon->context.folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!daemon_find_instance(daemon, name))
            stored_retire(daemon->context.folder, name);
    }
}
