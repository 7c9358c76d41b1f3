#include "base/log_format.h"

#include "base/secrets.h"
#include "common/clock.h"
#include "common/json_writer.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const level_names[] = {
    [LEVEL_ERROR] = "error",
    [LEVEL_WARNING] = "warning",
    [LEVEL_NOTICE] = "notice",
    [LEVEL_INFO] = "info",
};

static enum log_format format = LOG_FORMAT_COMMAND;
static bool goes_to_journald;

/* The variable is inherited, so it counts only if it names the device and inode of stderr. */
static bool stderr_is_journal_stream(void)
{
    struct stat info;

    if (fstat(STDERR_FILENO, &info) != 0)
        return false;
    g_autofree char *ours =
        g_strdup_printf("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
    return g_strcmp0(g_getenv("JOURNAL_STREAM"), ours) == 0;
}

void log_format_set(enum log_format chosen)
{
    format = chosen;
    goes_to_journald = stderr_is_journal_stream();
}

enum log_format log_format_get(void)
{
    return format;
}

/* The NAME of a message that starts with "plugin NAME: ", or no text. */
static sb_str find_instance(const char *message)
{
    if (!g_str_has_prefix(message, "plugin "))
        return (sb_str){0};
    const char *name = message + strlen("plugin ");
    size_t len = strcspn(name, ": ");

    return g_str_has_prefix(name + len, ": ") ? (sb_str){name, len} : (sb_str){0};
}

static void append_json(GString *out, enum log_level level, const char *message)
{
    struct json_writer json = {out};
    sb_str instance = find_instance(message);

    json_begin_object(&json, NULL);
    json_put_time(&json, "time", clock_wall_ms() * NS_PER_MS);
    json_put_string(&json, "level", level_names[level]);
    if (instance.ptr)
        json_put_text(&json, "plugin", instance);
    json_put_string(&json, "message", message);
    json_end_object(&json);
}

static void append_text(GString *out, enum log_level level, const char *message)
{
    if (format == LOG_FORMAT_TEXT && !goes_to_journald) {
        char *time = sb_text_reserve(out, SB_FORMAT_MAX);

        sb_text_end(out, sb_format_time(time, clock_wall_ms() * NS_PER_MS));
        g_string_append_printf(out, " %s ", level_names[level]);
    }
    sb_text_puts(out, "signalbus: ");
    sb_text_escape(out, sb_str_of(message), SB_ESCAPE_LINE);
}

void log_format_line(GString *out, enum log_level level, const char *message)
{
    g_autofree char *shown = secrets_hide(message);
    g_autofree char *valid = g_utf8_make_valid(shown, -1);

    /* journald takes this off the line, and keeps it as the priority. */
    if (goes_to_journald)
        g_string_append_printf(out, "<%d>", level);
    if (format == LOG_FORMAT_JSON)
        append_json(out, level, valid);
    else
        append_text(out, level, valid);
    sb_text_puts(out, "\n");
}
