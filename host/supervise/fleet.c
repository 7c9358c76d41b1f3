#include "supervise/fleet.h"

#include "base/log.h"
#include "common/clock.h"

enum {
    START_WAIT_MS = 2000 /* Until a plugin is ready, the paths that it serves are unknown. */
};

size_t fleet_descriptors_needed(size_t instance_count)
{
    const size_t stopped = 6; /* The four files in its folder, the image and `wake_fd`. */
    const size_t worker = 5;  /* The ends of the link and of the prints, and the control page. */
    const size_t passing = 5; /* For one `check` or `replay` at a time. */

    /* A reload opens the new instances before it closes the old ones, which it has stopped. */
    return instance_count * (2 * stopped + worker) + passing;
}

GPtrArray *fleet_read_specs(const struct config *config, GError **error)
{
    g_autoptr(GPtrArray) sections = config_sections(config, "plugin");
    g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func((GDestroyNotify)spec_free);

    for (guint i = 0; i < sections->len; i++) {
        struct spec *spec = spec_new(sections->pdata[i], error);

        if (!spec)
            return NULL;
        spec->timezone = g_intern_string(settings_get(config->host, "timezone").text.ptr);
        g_ptr_array_add(specs, spec);
    }
    return g_steal_pointer(&specs);
}

static bool load_images(const GPtrArray *specs, GError **error)
{
    for (guint i = 0; i < specs->len; i++) {
        if (!spec_load_image(specs->pdata[i], error))
            return false;
    }
    return true;
}

GPtrArray *fleet_load_specs(const struct config *config, GError **error)
{
    g_autoptr(GPtrArray) specs = fleet_read_specs(config, error);

    return specs && load_images(specs, error) ? g_steal_pointer(&specs) : NULL;
}

bool fleet_open(GPtrArray *instances, const struct context *context, GPtrArray *specs,
                GError **error)
{
    while (specs->len > 0) {
        struct instance *instance =
            instance_open(context, g_ptr_array_steal_index(specs, 0), true, error);

        if (!instance)
            return false;
        g_ptr_array_add(instances, instance);
    }
    return true;
}

static bool start_together(const GPtrArray *instances, bool strict, GError **error)
{
    for (guint i = 0; i < instances->len; i++) {
        bool is_patient = !strict && instance_has_history(instances->pdata[i]);

        instance_start(instances->pdata[i], is_patient ? START_PATIENT : START_STRICT);
    }
    return fleet_wait_ready(instances, error);
}

bool fleet_start(const GPtrArray *instances, bool strict, GError **error)
{
    g_autoptr(GPtrArray) edited = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    for (guint i = 0; i < instances->len; i++)
        g_ptr_array_add(instance_is_edited(instances->pdata[i]) ? edited : others,
                        instances->pdata[i]);
    return start_together(others, strict, error) && start_together(edited, strict, error);
}

bool fleet_wait_ready(const GPtrArray *instances, GError **error)
{
    int64_t deadline_ms = clock_ms() + START_WAIT_MS;

    for (guint i = 0; i < instances->len; i++) {
        if (!instance_wait_ready(instances->pdata[i], deadline_ms, error))
            return false;
    }
    return true;
}

bool fleet_stop(const GPtrArray *instances, bool finished, int64_t deadline_ms)
{
    bool all_stopped = true;

    for (guint i = 0; i < instances->len; i++)
        instance_ask_to_stop(instances->pdata[i], finished, deadline_ms);
    for (guint i = 0; i < instances->len; i++) {
        if (instance_wait_stopped(instances->pdata[i]))
            continue;
        log_error("plugin %s: its thread does not stop", instance_spec(instances->pdata[i])->name);
        all_stopped = false;
    }
    return all_stopped;
}
