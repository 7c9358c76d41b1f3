#include "daemon/status.h"

#include "common/clock.h"
#include "daemon/figures.h"
#include "daemon/inputs.h"
#include "follow/follow.h"

#include <inttypes.h>
#include <signalbus/text.h>
#include <unistd.h>

static int64_t uptime_seconds(const struct daemon *daemon)
{
    return (clock_ms() - daemon->started_ms) / 1000;
}

static int64_t id_span_seconds(const struct stage_figures *stages)
{
    return stages->ids ? MAX(clock_wall_ns() - stages->oldest_id_ns, 0) / NS_PER_SECOND : 0;
}

/* NULL unless the prices are much older than the calls. Free it. */
static char *warning_on_prices(const struct daemon *daemon, const struct stage_figures *stages)
{
    struct prices *prices = intake_prices(daemon->context.intake);
    char *warning = prices_age_warning(prices, stages->newest_priced_ns);

    prices_unref(prices);
    return warning;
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

static void add_resources(GString *out, const struct instance_status *status)
{
    g_autofree char *memory =
        g_strdup_printf("%.1fMiB", (double)status->resources.memory_bytes / (1 << 20));

    g_string_append_printf(out, " %10s %8.1fs", status->pid ? memory : "-",
                           (double)status->resources.cpu_ms / 1000);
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
    g_string_append_printf(out, " %10s %9s", "MEMORY", "CPU");
    for (guint i = 0; i < statuses->len; i++) {
        g_string_append_printf(out, "\n%-*s  %-10s", width, all[i].name, state_name(all[i].state));
        for (const struct figure *figure = plugin_figures; figure->key; figure++)
            g_string_append_printf(out, " %10" PRIu64, figure_value(figure, &all[i]));
        add_resources(out, &all[i]);
        sb_text_puts(out, all[i].last_error ? "\n  last error: " : "");
        sb_text_escape(out, sb_str_of(all[i].last_error), SB_ESCAPE_LINE);
    }
    sb_text_puts(out, "\n");
}

static void add_input_table(GString *out, const struct input_statuses *inputs)
{
    g_string_append_printf(out, "\n%-8s %10s %12s %10s  %s\n", "INPUT", "OPEN", "ACCEPTED",
                           "WAITING", "ADDRESS");
    for (const struct input_status *input = inputs->of; input->name; input++) {
        if (!input->is_on && input->accepted == 0) {
            g_string_append_printf(out, "%-8s %10s\n", input->name, "off");
            continue;
        }
        g_string_append_printf(out, "%-8s %10" PRIu64 " %12" PRIu64 " %10" PRIu64 "%s", input->name,
                               input->open, input->accepted, input->waiting,
                               input->address ? "  " : "");
        sb_text_escape(out, sb_str_of(input->address), SB_ESCAPE_LINE);
        sb_text_puts(out, "\n");
    }
}

static char **unread_files(const struct daemon *daemon)
{
    struct follower *follower = daemon->follower;

    return follower ? follower_unread_files(follower) : g_new0(char *, 1);
}

static void add_unread_files(GString *out, const struct daemon *daemon)
{
    g_auto(GStrv) paths = unread_files(daemon);

    if (paths[0])
        sb_text_puts(out,
                     "\nNot read, though they may be rotations; add them to `follow` if so:\n");
    for (char **path = paths; *path; path++) {
        sb_text_puts(out, "  ");
        sb_text_escape(out, sb_str_of(*path), SB_ESCAPE_LINE);
        sb_text_puts(out, "\n");
    }
}

static void add_transform_table(GString *out, struct daemon *daemon)
{
    g_autoptr(GArray) statuses = intake_transform_statuses(daemon->context.intake);
    const struct transform_status *all = (const struct transform_status *)statuses->data;
    int width = (int)strlen("TRANSFORM");

    for (guint i = 0; i < statuses->len; i++)
        width = MAX(width, (int)strlen(all[i].name));
    if (statuses->len > 0)
        g_string_append_printf(out, "\n%-*s %12s %12s\n", width, "TRANSFORM", "CHANGED", "DROPPED");
    for (guint i = 0; i < statuses->len; i++)
        g_string_append_printf(out, "%-*s %12" PRIu64 " %12" PRIu64 "\n", width, all[i].name,
                               all[i].changed, all[i].dropped);
}

static void add_cost_quality(GString *out, struct daemon *daemon,
                             const struct stage_figures *stages)
{
    g_autofree char *warning = warning_on_prices(daemon, stages);

    if (warning)
        g_string_append_printf(out, "Prices:  %s\n", warning);
    if (stages->cost_reasons.count > 0)
        sb_text_puts(out, "\nCosts that were guessed or unpriced, since the start:\n");
    cost_reasons_write_text(&stages->cost_reasons, out);
}

void status_write_text(GString *out, struct daemon *daemon)
{
    g_autoptr(GArray) statuses = daemon_instance_statuses(daemon);
    g_autofree char *size =
        g_format_size_full(journal_size(daemon->context.journal), G_FORMAT_SIZE_IEC_UNITS);
    struct intake_status intake = intake_status(daemon->context.intake);
    struct input_statuses inputs = inputs_status(daemon, &intake);

    g_string_append_printf(out, "Daemon:  pid %d, up ", getpid());
    add_duration(out, uptime_seconds(daemon));
    add_figures(out, "\nEvents:  ", event_figures, &intake);
    add_figures(out, "OTLP:    ", otlp_figures, &intake);
    g_string_append_printf(out, "Journal: %s, last seq %" PRIu64 "%s\n", size,
                           journal_head(daemon->context.journal).seq - 1,
                           intake.is_failing ? "; CANNOT TAKE EVENTS" : "");
    g_string_append_printf(out, "Ids:     %" PRIu64 " remembered (window %" PRIu64 "), going back ",
                           intake.stages.ids, intake.stages.window);
    add_duration(out, id_span_seconds(&intake.stages));
    sb_text_puts(out, "\n");
    add_cost_quality(out, daemon, &intake.stages);
    ignored_scopes_write_text(&intake.ignored_scopes, out);
    add_input_table(out, &inputs);
    add_unread_files(out, daemon);
    add_transform_table(out, daemon);
    add_plugin_table(out, statuses);
}

static void put_figures(struct json_writer *json, const struct figure *figures, const void *numbers)
{
    for (const struct figure *figure = figures; figure->key; figure++)
        json_put_uint(json, figure->key, figure_value(figure, numbers));
}

static void put_intake(struct json_writer *json, struct daemon *daemon,
                       const struct intake_status *intake)
{
    g_autofree char *warning = warning_on_prices(daemon, &intake->stages);

    json_begin_object(json, "events");
    put_figures(json, event_figures, intake);
    json_end_object(json);
    json_begin_object(json, "otlp");
    put_figures(json, otlp_figures, intake);
    json_end_object(json);
    json_begin_object(json, "journal");
    json_put_uint(json, "bytes", journal_size(daemon->context.journal));
    json_put_uint(json, "last_seq", journal_head(daemon->context.journal).seq - 1);
    json_put_bool(json, "accepting", !intake->is_failing);
    json_end_object(json);
    json_begin_object(json, "ids");
    json_put_uint(json, "remembered", intake->stages.ids);
    json_put_uint(json, "window", intake->stages.window);
    json_put_int(json, "span_seconds", id_span_seconds(&intake->stages));
    json_end_object(json);
    json_put_string(json, "prices_warning", warning);
    cost_reasons_write_json(&intake->stages.cost_reasons, json, "cost_notes");
    ignored_scopes_write_json(&intake->ignored_scopes, json, "ignored_scopes");
}

static void put_inputs(struct json_writer *json, const struct input_statuses *inputs)
{
    json_put_string(json, "http", inputs->of[INPUT_HTTP].address);
    json_put_string(json, "grpc", inputs->of[INPUT_GRPC].address);
    json_begin_array(json, "inputs");
    for (const struct input_status *input = inputs->of; input->name; input++) {
        json_begin_object(json, NULL);
        json_put_string(json, "name", input->name);
        json_put_bool(json, "on", input->is_on);
        json_put_string(json, "address", input->address);
        json_put_uint(json, "open", input->open);
        json_put_uint(json, "accepted", input->accepted);
        json_put_uint(json, "waiting", input->waiting);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_unread_files(struct json_writer *json, const struct daemon *daemon)
{
    g_auto(GStrv) paths = unread_files(daemon);

    json_begin_array(json, "unread_files");
    for (char **path = paths; *path; path++)
        json_put_string(json, NULL, *path);
    json_end_array(json);
}

static void put_transforms(struct json_writer *json, struct daemon *daemon)
{
    g_autoptr(GArray) statuses = intake_transform_statuses(daemon->context.intake);

    json_begin_array(json, "transforms");
    for (guint i = 0; i < statuses->len; i++) {
        const struct transform_status *status =
            &g_array_index(statuses, struct transform_status, i);

        json_begin_object(json, NULL);
        json_put_string(json, "name", status->name);
        put_figures(json, transform_figures, status);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_plugins(struct json_writer *json, const GArray *statuses)
{
    json_begin_array(json, "plugins");
    for (guint i = 0; i < statuses->len; i++) {
        const struct instance_status *status = &g_array_index(statuses, struct instance_status, i);

        json_begin_object(json, NULL);
        json_put_string(json, "name", status->name);
        json_put_string(json, "state", state_name(status->state));
        json_put_int(json, "pid", status->pid);
        json_put_string(json, "last_error", status->last_error);
        put_figures(json, plugin_figures, status);
        json_put_uint(json, "memory_bytes", status->resources.memory_bytes);
        json_put_uint(json, "cpu_ms", status->resources.cpu_ms);
        json_end_object(json);
    }
    json_end_array(json);
}

void status_write_json(GString *out, struct daemon *daemon)
{
    g_autoptr(GArray) statuses = daemon_instance_statuses(daemon);
    struct intake_status intake = intake_status(daemon->context.intake);
    struct input_statuses inputs = inputs_status(daemon, &intake);
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_put_int(&json, "pid", getpid());
    json_put_int(&json, "uptime_seconds", uptime_seconds(daemon));
    put_intake(&json, daemon, &intake);
    put_inputs(&json, &inputs);
    put_unread_files(&json, daemon);
    put_transforms(&json, daemon);
    put_plugins(&json, statuses);
    json_end_object(&json);
    json_end_line(&json);
}
