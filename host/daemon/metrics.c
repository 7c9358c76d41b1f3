#include "daemon/metrics.h"

#include "daemon/figures.h"

#include <inttypes.h>

static void write_family(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP signalbus_%s %s\n# TYPE signalbus_%s %s\n", name, help,
                           name, g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void write_sample(GString *out, const char *name, const char *label, const char *text,
                         uint64_t value)
{
    g_string_append_printf(out, "signalbus_%s", name);
    if (label)
        g_string_append_printf(out, "{%s=\"%s\"}", label, text);
    g_string_append_printf(out, " %" PRIu64 "\n", value);
}

static void write_single(GString *out, const char *name, const char *help, uint64_t value)
{
    write_family(out, name, help);
    write_sample(out, name, NULL, NULL, value);
}

static void write_figures(GString *out, const struct figure *figures, const void *numbers)
{
    for (const struct figure *figure = figures; figure->key; figure++)
        write_single(out, figure->metric, figure->help, figure_value(figure, numbers));
}

static void write_plugins(GString *out, const GArray *statuses)
{
    const struct instance_status *all = (const struct instance_status *)statuses->data;

    write_family(out, "plugin_up", "1 if the plugin is running and not retrying.");
    for (guint i = 0; i < statuses->len; i++)
        write_sample(out, "plugin_up", "plugin", all[i].name, all[i].state == STATE_RUNNING);
    for (const struct figure *figure = plugin_figures; figure->key; figure++) {
        write_family(out, figure->metric, figure->help);
        for (guint i = 0; i < statuses->len; i++)
            write_sample(out, figure->metric, "plugin", all[i].name, figure_value(figure, &all[i]));
    }
}

static void write_resources(GString *out, const GArray *statuses)
{
    const struct instance_status *all = (const struct instance_status *)statuses->data;

    write_family(out, "plugin_memory_bytes", "The memory of its worker and that one's programs.");
    for (guint i = 0; i < statuses->len; i++)
        write_sample(out, "plugin_memory_bytes", "plugin", all[i].name,
                     all[i].resources.memory_bytes);
    write_family(out, "plugin_cpu_seconds_total", "Their CPU time since the worker started.");
    for (guint i = 0; i < statuses->len; i++)
        g_string_append_printf(out, "signalbus_plugin_cpu_seconds_total{plugin=\"%s\"} %.3f\n",
                               all[i].name, (double)all[i].resources.cpu_ms / 1000);
}

static void write_transforms(GString *out, struct daemon *daemon)
{
    g_autoptr(GArray) statuses = intake_transform_statuses(daemon->context.intake);
    const struct transform_status *all = (const struct transform_status *)statuses->data;

    for (const struct figure *figure = transform_figures; statuses->len && figure->key; figure++) {
        write_family(out, figure->metric, figure->help);
        for (guint i = 0; i < statuses->len; i++)
            write_sample(out, figure->metric, "transform", all[i].name,
                         figure_value(figure, &all[i]));
    }
}

void metrics_write_host(GString *out, struct daemon *daemon)
{
    g_autoptr(GArray) statuses = daemon_instance_statuses(daemon);
    struct intake_status input = intake_status(daemon->context.intake);

    write_figures(out, event_figures, &input);
    write_family(out, "otlp_items_total", "Spans and log records, by what became of them.");
    for (const struct figure *figure = otlp_figures; figure->key; figure++)
        write_sample(out, "otlp_items_total", "outcome", figure->key, figure_value(figure, &input));
    write_single(out, "journal_bytes", "The size of the journal.",
                 journal_size(daemon->context.journal));
    write_single(out, "intake_up", "0 while the journal cannot take events.", !input.is_failing);
    write_transforms(out, daemon);
    write_plugins(out, statuses);
    write_resources(out, statuses);
}

static void free_text(void *text)
{
    g_string_free(text, true);
}

void metrics_regroup(GString *out, const char *documents)
{
    g_auto(GStrv) lines = g_strsplit(documents, "\n", -1);
    g_autoptr(GPtrArray) families = g_ptr_array_new_with_free_func(free_text);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) headings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const size_t prefix = strlen("# HELP ");
    GString *family = out;

    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "# HELP ") || g_str_has_prefix(*line, "# TYPE ")) {
            size_t name_len = strcspn(*line + prefix, " ");
            g_autofree char *name = g_strndup(*line + prefix, name_len);

            if (!(family = g_hash_table_lookup(by_name, name))) {
                g_ptr_array_add(families, family = g_string_new(NULL));
                g_hash_table_insert(by_name, g_steal_pointer(&name), family);
            }
            if (!g_hash_table_add(headings, g_strndup(*line, prefix + name_len)))
                continue;
        }
        if (**line)
            g_string_append_c(g_string_append(family, *line), '\n');
    }
    for (guint i = 0; i < families->len; i++)
        g_string_append(out, ((GString *)families->pdata[i])->str);
}
