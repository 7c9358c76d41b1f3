#include "daemon/status.h"

#include "common/clock.h"
#include "daemon/figures.h"
#include "daemon/http.h"

#include <inttypes.h>
#include <signalbus/text.h>
#include <unistd.h>

static int64_t uptime_seconds(const struct daemon *daemon)
{
    return (clock_ms() - daemon->started_ms) / 1000;
}

static int64_t id_span_seconds(const struct intake_status *input)
{
    return input->ids ? MAX(clock_wall_ns() - input->oldest_id_ns, 0) / NS_PER_SECOND : 0;
}

static void add_duration(GString *out, int64_t seconds)
{
    if (seconds >= 2 * 86400)
        g_string_append_printf(out, "%" PRId64 "d %" PRId64 "h", seconds / 86400,
                               seconds / 3600 % 24);
    else if (seconds >= 3600)
        g_string_append_printf(out, "%" PRId64 "h %" PRId64 "m", seconds / 3600, seconds / 60 % 60);
    else
        g_string_append_printf(out, "%" PRId64 "m %" PRId64 "s", seconds / 60, seconds % 60);
}

static void add_figures(GString *out, const char *title, const struct figure *figures,
                        const void *numbers)
{
    sb_text_puts(out, title);
    for (const struct figure *figure = figures; figure->key; figure++)
        g_string_append_printf(out, "%" PRIu64 " %s%s", figure_value(figure, numbers), figure->key,
                               figure[1].key ? ", " : "\n");
}

static void add_plugin_table(GString *out, const GArray *statuses)
{
    const struct instance_status *all = (const struct instance_status *)statuses->data;
    int width = (int)strlen("PLUGIN");

    for (guint i = 0; i < statuses->len; i++)
        width = MAX(width, (int)strlen(all[i].name));
    g_string_append_printf(out, "\n%-*s  %-10s", width, "PLUGIN", "STATE");
    for (const struct figure *figure = plugin_figures; figure->key; figure++) {
        g_autofree char *heading = g_ascii_strup(figure->key, -1);

        g_string_append_printf(out, " %10s", g_strdelimit(heading, "_", '-'));
    }
    for (guint i = 0; i < statuses->len; i++) {
        g_string_append_printf(out, "\n%-*s  %-10s", width, all[i].name, state_name(all[i].state));
        for (const struct figure *figure = plugin_figures; figure->key; figure++)
            g_string_append_printf(out, " %10" PRIu64, figure_value(figure, &all[i]));
        sb_text_puts(out, all[i].last_error ? "\n  last error: " : "");
        sb_text_escape(out, sb_str_of(all[i].last_error), SB_ESCAPE_LINE);
    }
    sb_text_puts(out, "\n");
}

void status_write_text(GString *out, struct daemon *daemon)
{
    g_autoptr(GArray) statuses = daemon_instance_statuses(daemon);
    g_autofree char *size =
        g_format_size_full(journal_size(daemon->context.journal), G_FORMAT_SIZE_IEC_UNITS);
    struct intake_status input = intake_status(daemon->context.intake);

    g_string_append_printf(out, "Daemon:  pid %d, HTTP %s, up ", getpid(),
                           daemon->http ? http_url(daemon->http) : "off");
    add_duration(out, uptime_seconds(daemon));
    add_figures(out, "\nEvents:  ", event_figures, &input);
    add_figures(out, "OTLP:    ", otlp_figures, &input);
    g_string_append_printf(out, "Journal: %s, last seq %" PRIu64 "%s\n", size,
                           journal_head(daemon->context.journal).seq - 1,
                           input.is_failing ? "; CANNOT TAKE EVENTS" : "");
    g_string_append_printf(out, "Ids:     %" PRIu64 " remembered (window %" PRIu64 "), going back ",
                           input.ids, input.window);
    add_duration(out, id_span_seconds(&input));
    sb_text_puts(out, "\n");
    add_plugin_table(out, statuses);
}

static void add_members(GString *out, const char *before, const struct figure *figures,
                        const void *numbers)
{
    sb_text_puts(out, before);
    for (const struct figure *figure = figures; figure->key; figure++)
        g_string_append_printf(out, "\"%s\":%" PRIu64 "%s", figure->key,
                               figure_value(figure, numbers), figure[1].key ? "," : "}");
}

void status_write_json(GString *out, struct daemon *daemon)
{
    g_autoptr(GArray) statuses = daemon_instance_statuses(daemon);
    struct intake_status input = intake_status(daemon->context.intake);

    g_string_append_printf(out, "{\"pid\":%d,\"uptime_seconds\":%" PRId64 ",\"http\":", getpid(),
                           uptime_seconds(daemon));
    sb_text_quote(out, sb_str_of(daemon->http ? http_url(daemon->http) : NULL));
    add_members(out, ",\"events\":{", event_figures, &input);
    add_members(out, ",\"otlp\":{", otlp_figures, &input);
    g_string_append_printf(
        out, ",\"journal\":{\"bytes\":%" PRIu64 ",\"last_seq\":%" PRIu64 ",\"accepting\":%s}",
        journal_size(daemon->context.journal), journal_head(daemon->context.journal).seq - 1,
        input.is_failing ? "false" : "true");
    g_string_append_printf(out,
                           ",\"ids\":{\"remembered\":%" PRIu64 ",\"window\":%" PRIu64
                           ",\"span_seconds\":%" PRId64 "},\"plugins\":[",
                           input.ids, input.window, id_span_seconds(&input));
    for (guint i = 0; i < statuses->len; i++) {
        const struct instance_status *status = &g_array_index(statuses, struct instance_status, i);

        g_string_append_printf(
            out, "%s{\"name\":\"%s\",\"state\":\"%s\",\"pid\":%d,\"last_error\":", i ? "," : "",
            status->name, state_name(status->state), status->pid);
        sb_text_quote(out, sb_str_of(status->last_error));
        add_members(out, ",", plugin_figures, status);
    }
    sb_text_puts(out, "]}\n");
}
