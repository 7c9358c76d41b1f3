#include "supervise/confine.h"

#include "config/value.h"
#include "supervise/child.h"

#include <sys/stat.h>

static GVariant *describe(const struct spec *spec, const atomic_bool *cancel, GError **error)
{
    g_autoptr(GString) reply = g_string_new(NULL);
    struct errand errand = {JOB_DESCRIBE, .cancel = cancel, .description = reply};

    if (!child_run_errand(spec, errand, error))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new(reply->str, reply->len);
    return g_variant_ref_sink(
        g_variant_new_from_bytes(G_VARIANT_TYPE(DESCRIPTION_TYPE), bytes, false));
}

/* They point into the description. A default opens nothing, or a plugin could choose its own
 * rights. */
static GArray *options_with_paths(GVariant *description)
{
    const char *path_type = value_type_name(&(sb_option){.type = SB_OPT_PATH});
    GArray *options = g_array_new(true, true, sizeof(sb_option));
    g_autoptr(GVariantIter) all = NULL;
    const char *name, *type;
    uint32_t flags;

    g_variant_get(description, DESCRIPTION_TYPE, NULL, NULL, NULL, NULL, &all);
    while (g_variant_iter_next(all, "(&s&sum&s&s)", &name, &type, &flags, NULL, NULL)) {
        bool is_path = g_str_equal(type, path_type);
        sb_option option = {name, is_path ? SB_OPT_PATH : SB_OPT_TEXT, flags & ~SB_OPT_REQUIRED};

        if ((is_path || flags & SB_OPT_CODE) && !spec_is_host_key(name))
            g_array_append_val(options, option);
    }
    return options;
}

static bool allow_options(struct sandbox *sandbox, const struct spec *spec, enum worker_job job,
                          const atomic_bool *cancel, GError **error)
{
    g_autoptr(GVariant) description = describe(spec, cancel, error);
    g_autoptr(GArray) options = description ? options_with_paths(description) : NULL;

    if (!options)
        return false;
    if (job != JOB_BACKUP)
        return sandbox_allow_options(sandbox, (const sb_option *)options->data, error);
    /* A backup lacks the daemon's variables. The worker says so if the plugin needs them. */
    sandbox_allow_options(sandbox, (const sb_option *)options->data, NULL);
    return true;
}

/* Landlock does not guard a file in memory, which the worker could open anew to write. */
static void allow_journal(struct sandbox *sandbox, const struct orders *orders)
{
    fchmod(orders->journal_shared_fd, S_IRUSR);
    if (orders->files.durable)
        sandbox_allow_journal(sandbox, orders->journal_fd);
    else
        fchmod(orders->journal_fd, S_IRUSR);
}

struct sandbox *confine(const struct spec *spec, struct orders *orders, const atomic_bool *cancel,
                        GError **error)
{
    bool makes_files = orders->job == JOB_DELIVER;
    struct sandbox *sandbox =
        sandbox_new(spec->section, spec->settings, spec->path, makes_files, error);

    if (!sandbox)
        return NULL;
    if (orders->job == JOB_DELIVER)
        allow_journal(sandbox, orders);
    if (orders->job == JOB_BACKUP)
        sandbox_allow_backup(sandbox, orders->backup_fd);
    if ((orders->job == JOB_DESCRIBE || allow_options(sandbox, spec, orders->job, cancel, error)) &&
        sandbox_finish(sandbox, &orders->confinement, error))
        return sandbox;
    sandbox_remove_made(sandbox);
    sandbox_free(sandbox);
    return NULL;
}
