/* A loaded plugin: its code, its options, and what it has asked of the host.
 * It knows nothing of the journal. */
#ifndef HOST_WORKER_PLUGIN_H
#define HOST_WORKER_PLUGIN_H

#include "expr/filter.h"
#include "worker/control.h"
#include "worker/spec.h"

#include <signalbus/bus.h>
#include <signalbus/plugin.h>

struct plugin {
    sb_host api; /* First, so that the plugin's `host` leads back here. */
    struct control *control;
    struct spec *spec;
    sb_plugin descriptor;
    void *user;

    GArray *options;
    struct settings *settings;
    char **types; /* Of the option "on"; NULL for all. */
    struct filter *when;

    /* What it has asked for. */
    sb_bus *bus;
    GHashTable *bindings;
    uint32_t kinds;
    uint64_t topics;
    GPtrArray *fields;
    GPtrArray *templates;

    /* For the current callback. */
    GString *cause;
    int64_t retry_after_ms;
    struct scratch *scratch;
    GString *json;
    GString *rendered;
};

static inline struct plugin *plugin_of(const sb_host *host)
{
    return (struct plugin *)host;
}

/* These two go around each call of the plugin's code. */
static inline void plugin_enter(struct plugin *plugin, enum phase phase)
{
    plugin->cause->len = 0;
    plugin->cause->str[0] = '\0';
    control_set_phase(plugin->control, phase);
}

static inline void plugin_leave(struct plugin *plugin)
{
    control_set_phase(plugin->control, PHASE_HOST);
}

/* Fills in the functions of `api` that need nothing but the plugin. */
void plugin_init(struct plugin *plugin, struct control *control);
void plugin_clear(struct plugin *plugin);

/* Records the error as the cause, under the option that `text` most likely came from, if any. */
void plugin_fail_over(const sb_host *host, const char *text, const GError *error);

/* The steps of a start, in order, once `spec` is set. */
bool plugin_load(struct plugin *plugin, int image_fd, GError **error);
bool plugin_configure(struct plugin *plugin, GError **error);
bool plugin_check(struct plugin *plugin, GError **error);
bool plugin_start(struct plugin *plugin, GError **error);
bool plugin_begin(struct plugin *plugin, GError **error);

/* In place of plugin_check(). No timeout applies, as the files may be of any size. */
bool plugin_back_up(struct plugin *plugin, const char *folder, GError **error);

/* Calls its `fini`. */
sb_status plugin_stop(struct plugin *plugin, bool finished);

/* A GVariant of DESCRIPTION_TYPE, once it is loaded. */
GBytes *plugin_describe(const struct plugin *plugin);

#endif
