#include "base/log.h"

#include "base/io.h"
#include "base/log_queue.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_bool erase_line;
static bool (*relay_message)(enum log_level level, const char *message);

void log_start_queue(void)
{
    g_autoptr(GError) error = NULL;

    if (!log_queue_start(&error))
        log_line("%s; the log is written without a queue", error->message);
}

void log_set_relay(bool (*relay)(enum log_level level, const char *message))
{
    relay_message = relay;
}

void log_set_erase(bool erase)
{
    erase_line = erase;
}

static void write_out(const GString *lines)
{
    if (lines->len > 0 && !log_queue_add(lines->str))
        io_write(STDERR_FILENO, lines->str, lines->len);
}

G_GNUC_PRINTF(3, 0)
static void write_line(enum log_level level, uint64_t repeats, const char *format, va_list args)
{
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(erase_line ? "\r\033[K" : "");

    g_string_vprintf(message, format, args);
    if (repeats)
        g_string_append_printf(message, " (%" G_GUINT64_FORMAT " so far; now logged less often)",
                               repeats);
    if (relay_message && relay_message(level, message->str))
        return;
    log_format_line(line, level, message->str);
    write_out(line);
}

void log_at(enum log_level level, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_line(level, 0, format, args);
    va_end(args);
}

void log_printed(const char *instance, const char *text)
{
    g_autofree char *own_prefix = g_strdup_printf("signalbus: plugin %s: ", instance);
    g_auto(GStrv) printed = g_strsplit(text, "\n", -1);
    g_autoptr(GString) lines = g_string_new(NULL);

    for (char **line = printed; *line; line++) {
        const char *words = g_strchomp(*line);

        /* A plugin's other threads cannot use the link, so their log lines come this way. */
        if (g_str_has_prefix(words, own_prefix))
            words += strlen(own_prefix);
        if (!*words)
            continue;
        g_autofree char *message = g_strconcat("plugin ", instance, ": ", words, NULL);
        log_format_line(lines, LEVEL_NOTICE, message);
    }
    write_out(lines);
}

void log_complain_at(enum log_level level, struct complaint *complaint, const char *format, ...)
{
    uint64_t leading = ++complaint->count;
    va_list args;

    while (leading % 10 == 0)
        leading /= 10;
    if (complaint->count > 10 && leading != 1 && leading != 2 && leading != 5)
        return;
    va_start(args, format);
    write_line(level, complaint->count >= 10 ? complaint->count : 0, format, args);
    va_end(args);
}
