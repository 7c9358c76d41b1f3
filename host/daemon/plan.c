#include "daemon/plan.h"

#include "supervise/code_files.h"

void plan_init(struct plan *plan)
{
    *plan = (struct plan){
        .wanted = g_ptr_array_new(),
        .added = g_ptr_array_new(),
        .removed = g_ptr_array_new(),
        .replaced = g_ptr_array_new(),
        .spare_specs = g_ptr_array_new_with_free_func((GDestroyNotify)spec_free),
        .starting = g_ptr_array_new(),
        .stopping = g_ptr_array_new(),
    };
}

void plan_clear(struct plan *plan)
{
    g_ptr_array_unref(plan->wanted);
    g_ptr_array_unref(plan->added);
    g_ptr_array_unref(plan->removed);
    g_ptr_array_unref(plan->replaced);
    g_ptr_array_unref(plan->spare_specs);
    g_ptr_array_unref(plan->starting);
    g_ptr_array_unref(plan->stopping);
}

struct instance *plan_find_unchanged(const struct daemon *daemon, const struct spec *spec)
{
    struct instance *instance = daemon_find_instance(daemon, spec->name);

    if (!instance || !spec_equal(instance_spec(instance), spec) || code_files_changed(instance))
        return NULL;
    return instance;
}

/* The spec that has no instance yet, and is a copy of `old` under another name. */
static const struct spec *find_heir(const struct daemon *daemon, const GPtrArray *specs,
                                    const struct spec *old)
{
    for (guint i = 0; i < specs->len; i++) {
        const struct spec *spec = specs->pdata[i];

        if (!daemon_find_instance(daemon, spec->name) && spec_identity(spec) == spec_identity(old))
            return spec;
    }
    return NULL;
}

bool plan_check_names(const struct daemon *daemon, const GPtrArray *specs, GError **error)
{
    for (guint i = 0; i < specs->len; i++) {
        const struct spec *spec = specs->pdata[i];
        struct instance *instance = daemon_find_instance(daemon, spec->name);
        const struct spec *old = instance ? instance_spec(instance) : spec;
        const struct spec *heir =
            spec_identity(old) != spec_identity(spec) ? find_heir(daemon, specs, old) : NULL;

        if (heir)
            return section_error(heir->section, NULL, error,
                                 "this is what [plugin %s] was, and that name has other settings "
                                 "now, so either could be meant to keep the position and state; "
                                 "make the two changes in two reloads",
                                 spec->name);
    }
    return true;
}

static GPtrArray *find_unnamed(const struct daemon *daemon, const GPtrArray *specs)
{
    GPtrArray *unnamed = g_ptr_array_new();

    g_ptr_array_extend(unnamed, daemon->instances, NULL, NULL);
    for (guint i = 0; i < specs->len; i++) {
        const struct spec *spec = specs->pdata[i];

        g_ptr_array_remove(unnamed, daemon_find_instance(daemon, spec->name));
    }
    return unnamed;
}

/* Takes it out of `candidates`. */
static struct instance *take_renamed(GPtrArray *candidates, const struct spec *spec)
{
    for (guint i = 0; i < candidates->len; i++) {
        if (spec_identity(instance_spec(candidates->pdata[i])) == spec_identity(spec))
            return g_ptr_array_steal_index(candidates, i);
    }
    return NULL;
}

static struct instance *place(struct plan *plan, struct daemon *daemon, struct spec *spec,
                              GError **error)
{
    struct instance *instance = plan_find_unchanged(daemon, spec);

    if (instance) {
        spec_free(spec);
    } else if ((instance = daemon_find_instance(daemon, spec->name)) ||
               (instance = take_renamed(plan->removed, spec))) {
        g_ptr_array_add(plan->replaced, instance);
        g_ptr_array_add(plan->spare_specs, spec);
    } else if ((instance = instance_open(&daemon->context, spec, false, error))) {
        g_ptr_array_add(plan->added, instance);
    }
    return instance;
}

bool plan_make(struct plan *plan, struct daemon *daemon, GPtrArray *specs, GError **error)
{
    g_ptr_array_extend_and_steal(plan->removed, find_unnamed(daemon, specs));
    while (specs->len > 0) {
        struct instance *instance = place(plan, daemon, g_ptr_array_steal_index(specs, 0), error);

        if (!instance)
            return false;
        g_ptr_array_add(plan->wanted, instance);
    }
    g_ptr_array_extend(plan->starting, plan->replaced, NULL, NULL);
    g_ptr_array_extend(plan->starting, plan->added, NULL, NULL);
    g_ptr_array_extend(plan->stopping, plan->replaced, NULL, NULL);
    g_ptr_array_extend(plan->stopping, plan->removed, NULL, NULL);
    return true;
}

void plan_make_restart(struct plan *plan, struct instance *instance, struct spec *spec)
{
    g_ptr_array_add(plan->replaced, instance);
    g_ptr_array_add(plan->spare_specs, spec);
    g_ptr_array_add(plan->starting, instance);
    g_ptr_array_add(plan->stopping, instance);
}

void plan_swap_specs(const struct plan *plan)
{
    for (guint i = 0; i < plan->replaced->len; i++)
        plan->spare_specs->pdata[i] =
            instance_swap_spec(plan->replaced->pdata[i], plan->spare_specs->pdata[i]);
}
