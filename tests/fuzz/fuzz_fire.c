/* The alert plugin's `fire`: the host reads it, and the plugin's measures run on events. */
#include "alert/measure.h"
#include "fuzz.h"
#include "worker/plugin.h"

struct trial {
    struct plugin *plugin;
    const struct measures *measures;
};

static void measure(const sb_event *event, const void *data)
{
    const struct trial *trial = data;
    g_autoptr(GString) words = g_string_new(NULL);
    struct counters sample;

    scratch_reset(trial->plugin->scratch);
    measures_sample(&trial->plugin->api, trial->measures, event, &sample);
    measures_hold(&trial->plugin->api, trial->measures, &sample);
    measures_say(words, trial->measures, &sample);
    g_assert(g_utf8_validate(words->str, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    struct section *section = section_new("plugin", "alert", "fuzz.ini", 1);
    struct plugin plugin;
    struct measures measures;

    section_add(section, "fire", text, 2);
    plugin_init(&plugin, NULL);
    plugin.spec = &(struct spec){section};
    plugin.types = size % 2 ? NULL : g_strsplit("Mine", ",", -1);
    if (measures_read(&plugin.api, text, &measures) == SB_OK)
        fuzz_each_event(measure, &(struct trial){&plugin, &measures});
    else
        g_assert(g_str_has_prefix(plugin.cause->str, "fire: column ") ||
                 g_str_has_prefix(plugin.cause->str, "fire: more than "));
    measures_clear(&plugin.api, &measures);
    plugin.spec = NULL;
    plugin_clear(&plugin);
    section_free(section);
    return 0;
}
