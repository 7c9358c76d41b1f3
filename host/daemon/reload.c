/* Changes the config as one transaction, while intake goes on.
 *
 * Everything is validated first. Then the instances whose section or code changed
 * are started on trial: they run `init`, and deliver and store nothing. Only when
 * all have come that far is the reload decided; otherwise the old ones go on.
 * A restart is the same for one instance, whose section stays.
 */
#include "base/error.h"
#include "base/lock.h"
#include "base/log.h"
#include "daemon/inputs.h"
#include "daemon/notify.h"
#include "daemon/plan.h"
#include "supervise/fleet.h"

#include <inttypes.h>

enum {
    TRIAL_STOP_MS = 1000 /* A worker on trial has nothing to finish. */
};

static bool check_plugin(const struct daemon *daemon, const struct spec *spec,
                         const struct policy *policy, GError **error)
{
    struct instance *unchanged = plan_find_unchanged(daemon, spec);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(g_free);

    if (!unchanged)
        return blueprint_check_plugin(spec, policy, &daemon->context.stopping, error);
    instance_add_outputs(unchanged, outputs);
    return blueprint_check_outputs(spec, outputs, policy, error);
}

/* A file that is gone is its own plugin's trouble, and no fault of an unchanged section. */
static bool load_image(const struct daemon *daemon, struct spec *spec, GError **error)
{
    struct instance *instance = daemon_find_instance(daemon, spec->name);
    g_autoptr(GError) cause = NULL;

    if (spec_load_image(spec, &cause))
        return true;
    if (instance)
        spec->digest = instance_spec(instance)->digest;
    if (g_file_test(spec->path, G_FILE_TEST_EXISTS) || !plan_find_unchanged(daemon, spec))
        return error_set(error, "%s", cause->message);
    log_line("%s; the plugin goes on as it is", cause->message);
    return true;
}

static bool validate(const struct daemon *daemon, const struct blueprint *blueprint, GError **error)
{
    const char *key = policy_needs_restart(daemon->policy, blueprint->policy);

    if (key)
        return error_set(error, "%s: [host]: changing %s takes a restart", daemon->config_path,
                         key);
    if (!plan_check_names(daemon, blueprint->specs, error))
        return false;
    for (guint i = 0; i < blueprint->specs->len; i++) {
        struct spec *spec = blueprint->specs->pdata[i];

        if (!load_image(daemon, spec, error) ||
            !check_plugin(daemon, spec, blueprint->policy, error))
            return false;
    }
    return transforms_open(blueprint->rules.transforms, error);
}

static bool stop_old(const struct daemon *daemon, const GPtrArray *instances, bool finished,
                     GError **error)
{
    return fleet_stop(instances, finished, clock_ms() + daemon->policy->stop_timeout_ms) ||
           error_set(error, "a plugin's thread does not stop; restart the daemon");
}

/* Even a thread that hangs is no hindrance, as one on trial can be left to itself. */
static void end_trial(const struct plan *plan)
{
    while (!fleet_stop(plan->starting, false, clock_ms() + TRIAL_STOP_MS))
        ;
}

static bool run_trial(const struct plan *plan, GError **error)
{
    for (guint i = 0; i < plan->starting->len; i++)
        instance_start(plan->starting->pdata[i], START_TRIAL);
    if (fleet_wait_ready(plan->starting, error))
        return true;
    end_trial(plan);
    return false;
}

/* A removed plugin may only be told that it is finished once that is sure. But the
 * new ones may want its files or its port, so they get a second try without it. */
static bool try_new(const struct daemon *daemon, const struct plan *plan, GError **error)
{
    bool may_try_again = plan->removed->len > 0;

    if (run_trial(plan, may_try_again ? NULL : error))
        return true;
    return may_try_again && stop_old(daemon, plan->removed, false, error) && run_trial(plan, error);
}

/* Gives each replaced instance the name of its spec. */
static bool take_names(const struct plan *plan, GError **error)
{
    for (guint i = 0; i < plan->replaced->len; i++) {
        struct instance *instance = plan->replaced->pdata[i];

        if (!instance_take_name(instance, instance_spec(instance)->name, error))
            return false;
    }
    return true;
}

/* True if the new instances are ready to begin, and the old ones have stopped. */
static bool decide(const struct daemon *daemon, const struct plan *plan, GError **error)
{
    if (!stop_old(daemon, plan->replaced, false, error))
        return false;
    plan_swap_specs(plan);
    if (try_new(daemon, plan, error) && take_names(plan, error) &&
        stop_old(daemon, plan->removed, true, error))
        return true;
    end_trial(plan);
    plan_swap_specs(plan);
    take_names(plan, NULL);
    return false;
}

static void describe_replaced(GString *summary, const struct plan *plan)
{
    for (guint i = 0; i < plan->replaced->len; i++) {
        const char *old_name = ((const struct spec *)plan->spare_specs->pdata[i])->name;
        const char *name = instance_spec(plan->replaced->pdata[i])->name;

        if (g_str_equal(old_name, name))
            g_string_append_printf(summary, "; replaced %s", name);
        else
            g_string_append_printf(summary, "; renamed %s to %s", old_name, name);
    }
}

static void describe(GString *summary, const char *verb, const GPtrArray *instances,
                     bool with_backlog)
{
    for (guint i = 0; i < instances->len; i++) {
        struct instance_status status = instance_status(instances->pdata[i]);

        g_string_append_printf(summary, "; %s %s", verb, status.name);
        if (with_backlog)
            g_string_append_printf(summary, ", leaving a backlog of %" PRIu64, status.backlog);
        instance_status_clear(&status);
    }
}

static void adopt(struct daemon *daemon, struct plan *plan, struct blueprint *blueprint)
{
    struct policy *old_policy = daemon->policy;
    GPtrArray *old_instances = daemon->instances;

    intake_set_rules(daemon->context.intake, &blueprint->rules);
    journal_set_limits(daemon->context.journal, blueprint->policy->journal);
    pthread_rwlock_wrlock(&daemon->instances_lock);
    daemon->instances = plan->wanted;
    pthread_rwlock_unlock(&daemon->instances_lock);
    plan->wanted = old_instances;

    LOCKED(&daemon->policy_lock);
    daemon->policy = blueprint->policy;
    blueprint->policy = old_policy;
}

static bool claim(struct daemon *daemon, struct plan *plan, GPtrArray *specs, GError **error)
{
    LOCKED(&daemon->admin);
    daemon->reload_claims = plan->stopping;
    return plan_make(plan, daemon, specs, error);
}

/* With `admin` held. */
static void confirm(struct daemon *daemon, const struct plan *plan)
{
    for (guint i = 0; i < plan->starting->len; i++)
        instance_confirm(plan->starting->pdata[i]);
    daemon->reload_claims = NULL;
}

static void commit(struct daemon *daemon, struct plan *plan, struct blueprint *blueprint,
                   GString *summary)
{
    LOCKED(&daemon->admin);

    g_string_append(summary, "reloaded");
    describe(summary, "added", plan->added, false);
    describe_replaced(summary, plan);
    describe(summary, "removed", plan->removed, true);
    adopt(daemon, plan, blueprint);
    inputs_reload(daemon);
    confirm(daemon, plan);
    for (guint i = 0; i < plan->removed->len; i++)
        instance_close(plan->removed->pdata[i]);
    daemon_retire_absent(daemon);
}

static void roll_back(struct daemon *daemon, const struct plan *plan)
{
    LOCKED(&daemon->admin);

    for (guint i = 0; i < plan->added->len; i++)
        instance_discard(plan->added->pdata[i]);
    for (guint i = 0; i < plan->stopping->len; i++)
        instance_resume(plan->stopping->pdata[i]);
    daemon_retire_absent(daemon);
    daemon->reload_claims = NULL;
}

static bool apply(struct daemon *daemon, struct blueprint *blueprint, GString *summary,
                  GError **error)
{
    __attribute__((cleanup(plan_clear))) struct plan plan;

    plan_init(&plan);
    bool ok = claim(daemon, &plan, blueprint->specs, error) && decide(daemon, &plan, error);
    if (ok)
        commit(daemon, &plan, blueprint, summary);
    else
        roll_back(daemon, &plan);
    /* So that their paths are served again by the time of the answer. */
    fleet_wait_ready(ok ? plan.starting : plan.stopping, NULL);
    return ok;
}

bool daemon_reload(struct daemon *daemon, GString *summary, GError **error)
{
    __attribute__((cleanup(blueprint_clear))) struct blueprint blueprint = {0};
    GError *cause = NULL;
    LOCKED(&daemon->reloading);

    if (daemon->context.stopping)
        return error_set(error, "the daemon is stopping");
    notify_reloading();
    bool ok = blueprint_load(&blueprint, daemon->config_path, &cause) &&
              validate(daemon, &blueprint, &cause) && apply(daemon, &blueprint, summary, &cause);
    if (ok) {
        log_info("%s", summary->str);
    } else {
        g_prefix_error(&cause, "reload refused, and the old config stays: ");
        log_error("%s", cause->message);
        g_propagate_error(error, cause);
    }
    if (!daemon->context.stopping)
        notify_ready();
    return ok;
}

static bool claim_restart(struct daemon *daemon, struct plan *plan, struct instance *instance,
                          GError **error)
{
    const struct spec *old = instance_spec(instance);
    struct spec *spec = spec_new(old->section, error);

    if (!spec)
        return false;
    spec->timezone = old->timezone;
    plan_make_restart(plan, instance, spec);
    if (!spec_load_image(spec, error) ||
        !blueprint_check_plugin(spec, daemon->policy, &daemon->context.stopping, error))
        return false;
    LOCKED(&daemon->admin);
    daemon->reload_claims = plan->stopping;
    return true;
}

bool daemon_restart(struct daemon *daemon, struct instance *instance, GError **error)
{
    __attribute__((cleanup(plan_clear))) struct plan plan;

    plan_init(&plan);
    if (daemon->context.stopping)
        return error_set(error, "the daemon is stopping");
    if (!claim_restart(daemon, &plan, instance, error))
        return false;
    bool ok = decide(daemon, &plan, error);
    if (ok) {
        LOCKED(&daemon->admin);
        confirm(daemon, &plan);
    } else {
        roll_back(daemon, &plan);
    }
    fleet_wait_ready(plan.starting, NULL);
    return ok;
}
