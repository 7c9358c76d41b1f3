/* Changes the config while intake goes on. Everything is validated first, only
 * instances whose section or file changed are touched, and if one of them then
 * fails to start, all go back to what they were. */
#include "base/error.h"
#include "base/lock.h"
#include "base/log.h"
#include "daemon/daemon.h"
#include "daemon/inputs.h"
#include "daemon/notify.h"
#include "supervise/child.h"
#include "supervise/fleet.h"

#include <inttypes.h>

/* All hold struct instance, but for `spare_specs`. */
struct plan {
    GPtrArray *wanted; /* In the new config's order. */
    GPtrArray *added;
    GPtrArray *removed;
    GPtrArray *replaced;
    GPtrArray *spare_specs; /* For each of `replaced`, the spec that it is not using. */
};

static bool is_up(struct instance *instance)
{
    enum state state = instance_figures(instance).state;

    return state != STATE_STOPPED && state != STATE_GIVEN_UP;
}

static bool is_unchanged(struct instance *instance, const struct spec *spec)
{
    return instance && spec_equal(instance_spec(instance), spec) && is_up(instance);
}

static bool validate(const struct daemon *daemon, const struct blueprint *blueprint, GError **error)
{
    const char *key = policy_needs_restart(daemon->policy, blueprint->policy);

    if (key)
        return error_set(error, "%s: [host]: changing %s takes a restart", daemon->config_path,
                         key);
    for (guint i = 0; i < blueprint->specs->len; i++) {
        const struct spec *spec = blueprint->specs->pdata[i];

        if (!is_unchanged(daemon_find_instance(daemon, spec->name), spec) &&
            !child_inspect(spec, JOB_CHECK, NULL, error))
            return false;
    }
    return true;
}

static bool make_plan(struct daemon *daemon, struct plan *plan, GPtrArray *specs, GError **error)
{
    while (specs->len > 0) {
        struct spec *spec = g_ptr_array_steal_index(specs, 0);
        struct instance *instance = daemon_find_instance(daemon, spec->name);

        if (is_unchanged(instance, spec)) {
            spec_free(spec);
        } else if (instance) {
            g_ptr_array_add(plan->replaced, instance);
            g_ptr_array_add(plan->spare_specs, spec);
        } else if ((instance = instance_open(&daemon->context, spec, error))) {
            g_ptr_array_add(plan->added, instance);
        } else {
            return false;
        }
        g_ptr_array_add(plan->wanted, instance);
    }
    for (guint i = 0; i < daemon->instances->len; i++) {
        if (!g_ptr_array_find(plan->wanted, daemon->instances->pdata[i], NULL))
            g_ptr_array_add(plan->removed, daemon->instances->pdata[i]);
    }
    return true;
}

static void swap_specs(const struct plan *plan)
{
    for (guint i = 0; i < plan->replaced->len; i++)
        plan->spare_specs->pdata[i] =
            instance_swap_spec(plan->replaced->pdata[i], plan->spare_specs->pdata[i]);
}

static void restart_stopped(const GPtrArray *instances)
{
    for (guint i = 0; i < instances->len; i++) {
        if (!is_up(instances->pdata[i]) && instance_wait_stopped(instances->pdata[i]))
            instance_start(instances->pdata[i], false);
    }
}

static int64_t stop_deadline(const struct daemon *daemon)
{
    return clock_ms() + daemon->policy->stop_timeout_ms;
}

/* The old go first, since the new may want their files. */
static bool carry_out(const struct daemon *daemon, const struct plan *plan, GError **error)
{
    g_autoptr(GPtrArray) starting = g_ptr_array_copy(plan->replaced, NULL, NULL);
    int64_t deadline_ms = stop_deadline(daemon);

    for (guint i = 0; i < plan->removed->len; i++)
        instance_ask_to_stop(plan->removed->pdata[i], true, deadline_ms);
    if (!fleet_stop(plan->replaced, false, deadline_ms) ||
        !fleet_stop(plan->removed, true, deadline_ms))
        return error_set(error, "a plugin's thread does not stop; restart the daemon");

    g_ptr_array_extend(starting, plan->added, NULL, NULL);
    swap_specs(plan);
    if (fleet_start(starting, true, error))
        return true;
    /* A thread that hangs here keeps its spec, so nothing can be taken back under it. */
    while (!fleet_stop(starting, false, stop_deadline(daemon)))
        g_usleep(G_USEC_PER_SEC);
    swap_specs(plan);
    return false;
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

static bool apply(struct daemon *daemon, struct blueprint *blueprint, GString *summary,
                  GError **error)
{
    struct plan plan = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                        g_ptr_array_new_with_free_func((GDestroyNotify)spec_free)};
    bool ok = make_plan(daemon, &plan, blueprint->specs, error) && carry_out(daemon, &plan, error);

    if (ok) {
        g_string_append(summary, "reloaded");
        describe(summary, "added", plan.added, false);
        describe(summary, "replaced", plan.replaced, false);
        describe(summary, "removed", plan.removed, true);
        adopt(daemon, &plan, blueprint);
        inputs_reload(daemon);
    }
    g_ptr_array_set_free_func(ok ? plan.removed : plan.added, (GDestroyNotify)instance_close);
    g_ptr_array_unref(plan.wanted);
    g_ptr_array_unref(plan.added);
    g_ptr_array_unref(plan.removed);
    g_ptr_array_unref(plan.replaced);
    g_ptr_array_unref(plan.spare_specs);
    restart_stopped(daemon->instances);
    daemon_retire_absent(daemon);
    return ok;
}

bool daemon_reload(struct daemon *daemon, GString *summary, GError **error)
{
    __attribute__((cleanup(blueprint_clear))) struct blueprint blueprint;
    GError *cause = NULL;
    LOCKED(&daemon->admin);

    notify_reloading();
    bool ok = blueprint_load(&blueprint, daemon->config_path, &cause) &&
              validate(daemon, &blueprint, &cause) && apply(daemon, &blueprint, summary, &cause);
    if (ok) {
        log_line("%s", summary->str);
    } else {
        g_prefix_error(&cause, "reload refused, and the old config stays: ");
        log_line("%s", cause->message);
        g_propagate_error(error, cause);
    }
    notify_ready();
    return ok;
}
