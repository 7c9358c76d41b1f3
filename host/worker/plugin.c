/* Loads a plugin, and refuses it with the place in the config and the reason. */
#include "worker/plugin.h"
#include "base/error.h"
#include "config/value.h"
#include "event/declared.h"
#include "event/types.h"
#include "worker/environment.h"
#include "worker/link.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#define DESCRIPTOR_SYMBOL "signalbus_plugin"

/* Debuggers and sanitizers look for symbols under the loader's name for a library, and a
 * descriptor's path ends with its process. The mark keeps a later dlopen() of the real path from
 * being given this copy. */
static void name_after_original(void *library, const char *path)
{
    g_autofree char *name = g_strconcat(CRASH_COPY_MARK, path, NULL);
    struct link_map *loaded;

    if (dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0)
        loaded->l_name = (char *)g_intern_string(name);
}

/* The copy cannot find libraries through $ORIGIN, and its errors name no real
 * file, so the original gets the second try. Nothing is ever dlclosed. */
static void *open_library(const struct plugin *plugin, int image_fd)
{
    g_autofree char *copy = g_strdup_printf("/proc/%d/fd/%d", getpid(), image_fd);
    void *library = dlopen(copy, RTLD_NOW | RTLD_LOCAL);

    if (!library)
        return dlopen(plugin->spec->path, RTLD_NOW | RTLD_LOCAL);
    name_after_original(library, plugin->spec->path);
    return library;
}

static bool check_descriptor(const sb_plugin *found, const char *path, GError **error)
{
    if (!found)
        return error_set(error,
                         "found no symbol \"" DESCRIPTOR_SYMBOL "\" in %s; expected the one that "
                         "SB_PLUGIN(...) defines",
                         path);
    if (found->abi_major != SB_ABI_MAJOR || found->abi_minor > SB_ABI_MINOR)
        return error_set(error,
                         "found ABI %u.%u in %s, expected ABI %d.%d or an earlier %d.x; rebuild it "
                         "with this host's headers",
                         found->abi_major, found->abi_minor, path, SB_ABI_MAJOR, SB_ABI_MINOR,
                         SB_ABI_MAJOR);
    if (found->size < offsetof(sb_plugin, flush) || !found->name || !found->init ||
        found->option_size < sizeof(const char *))
        return error_set(error, "found an incomplete descriptor in %s; expected .name and .init",
                         path);
    return true;
}

/* Copies as much of each struct as both sides know; the rest stays zero. */
static bool copy_descriptor(struct plugin *plugin, const sb_plugin *found, GError **error)
{
    memcpy(&plugin->descriptor, found, MIN(found->size, sizeof plugin->descriptor));
    for (const char *at = (const char *)found->options; at; at += found->option_size) {
        sb_option option = {0};

        memcpy(&option, at, MIN(found->option_size, sizeof option));
        if (!option.name)
            break;
        /* Plugins had an `env` before the host did. */
        if (spec_is_host_key(option.name) && !g_str_equal(option.name, "env"))
            return error_set(error, "the plugin declares \"%s\", which is the host's own key",
                             option.name);
        g_array_append_val(plugin->options, option);
    }
    return true;
}

bool plugin_load(struct plugin *plugin, int image_fd, GError **error)
{
    g_autoptr(GError) cause = NULL;

    plugin_enter(plugin, PHASE_LOAD);
    void *library = open_library(plugin, image_fd);
    plugin_leave(plugin);
    if (!library)
        return section_error(plugin->spec->section, "use", error,
                             "cannot load %s; expected a library built with cc -shared -fPIC",
                             dlerror());
    const sb_plugin *found = dlsym(library, DESCRIPTOR_SYMBOL);
    if (!check_descriptor(found, plugin->spec->path, &cause) ||
        !copy_descriptor(plugin, found, &cause))
        return section_error(plugin->spec->section, "use", error, "%s", cause->message);
    return true;
}

/* A cause that starts with "KEY: " is reported at that key's line. */
static bool refuse_callback(const struct plugin *plugin, const char *callback, sb_status status,
                            GError **error)
{
    const struct section *section = plugin->spec->section;
    const char *cause = plugin->cause->str;
    g_autofree char *key = g_strndup(cause, strcspn(cause, ":"));

    if (section_find(section, key))
        return section_error(section, key, error, "%s", cause);
    return section_error(section, NULL, error, "%s returned %s, expected SB_OK%s%s", callback,
                         status == SB_RETRY ? "SB_RETRY" : "SB_FAIL", *cause ? ": " : "", cause);
}

static bool compile_when(struct plugin *plugin, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const char *text = settings_get(plugin->settings, "when").text.ptr;

    for (const sb_option *option = (const sb_option *)plugin->options->data; option->name;
         option++) {
        const char *list = settings_get(plugin->settings, option->name).text.ptr;

        if (option->type == SB_OPT_TYPES && g_str_equal(option->name, "on") && list)
            plugin->types = event_types_parse(list, NULL);
    }
    if (text && !(plugin->when = filter_compile(text, (const char *const *)plugin->types, &cause)))
        return section_error(plugin->spec->section, "when", error, "when: %s", cause->message);
    return true;
}

static bool declares_key(const struct plugin *plugin, const char *name)
{
    for (const sb_option *option = (const sb_option *)plugin->options->data; option->name;
         option++) {
        if (g_str_equal(option->name, name) && !(option->flags & SB_OPT_FAMILY))
            return true;
    }
    return false;
}

bool plugin_configure(struct plugin *plugin, GError **error)
{
    const struct section *section = plugin->spec->section;
    g_autoptr(GError) cause = NULL;

    if (!declared_use_for_plugin(section->event_types, plugin->descriptor.event_types, &cause))
        return section_error(section, "use", error, "%s", cause->message);
    if (!declares_key(plugin, "env") && !environment_check_list(section, error))
        return false;
    for (const sb_option *own = instance_options; own->name; own++)
        g_array_append_vals(plugin->options, own, 1);
    plugin->settings = settings_read(section, (const sb_option *)plugin->options->data, error);
    return plugin->settings && compile_when(plugin, error);
}

bool plugin_check(struct plugin *plugin, GError **error)
{
    plugin_enter(plugin, PHASE_CHECK);
    sb_status status = plugin->descriptor.check ? plugin->descriptor.check(&plugin->api) : SB_OK;
    plugin_leave(plugin);
    return status == SB_OK || refuse_callback(plugin, "check", status, error);
}

bool plugin_start(struct plugin *plugin, GError **error)
{
    plugin_enter(plugin, PHASE_INIT);
    sb_status status = plugin->descriptor.init(&plugin->api, &plugin->user);
    plugin_leave(plugin);
    return status == SB_OK || refuse_callback(plugin, "init", status, error);
}

bool plugin_begin(struct plugin *plugin, GError **error)
{
    if (!plugin->descriptor.begin)
        return true;
    plugin_enter(plugin, PHASE_INIT);
    sb_status status = plugin->descriptor.begin(&plugin->api, plugin->user);
    plugin_leave(plugin);
    return status == SB_OK || refuse_callback(plugin, "begin", status, error);
}

bool plugin_back_up(struct plugin *plugin, const char *folder, GError **error)
{
    plugin_enter(plugin, PHASE_HOST);
    sb_status status = plugin->descriptor.backup(&plugin->api, folder);
    return status == SB_OK || refuse_callback(plugin, "backup", status, error);
}

sb_status plugin_stop(struct plugin *plugin, bool finished)
{
    plugin_enter(plugin, PHASE_FINI);
    sb_status status = plugin->descriptor.fini
                           ? plugin->descriptor.fini(&plugin->api, plugin->user, finished)
                           : SB_OK;
    plugin_leave(plugin);
    return status;
}

GBytes *plugin_describe(const struct plugin *plugin)
{
    const sb_plugin *descriptor = &plugin->descriptor;
    GVariantBuilder options;

    g_variant_builder_init(&options, G_VARIANT_TYPE("a(ssumss)"));
    for (const sb_option *option = (const sb_option *)plugin->options->data; option->name; option++)
        g_variant_builder_add(&options, "(ssumss)", option->name, value_type_name(option),
                              option->flags, option->fallback, option->help ? option->help : "");
    g_autoptr(GVariant) description = g_variant_ref_sink(
        g_variant_new(DESCRIPTION_TYPE, descriptor->name, descriptor->help ? descriptor->help : "",
                      descriptor->abi_major, descriptor->abi_minor, &options));
    return g_variant_get_data_as_bytes(description);
}
