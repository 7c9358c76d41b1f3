#include "base/log.h"

#include "base/io.h"
#include "base/log_queue.h"

#include <signalbus/text.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool erase_line;
static bool (*relay_message)(const char *message);

void log_start_queue(void)
{
    g_autoptr(GError) error = NULL;

    if (!log_queue_start(&error))
        log_line("%s; the log is written without a queue", error->message);
}

void log_set_relay(bool (*relay)(const char *message))
{
    relay_message = relay;
}

void log_set_erase(bool erase)
{
    erase_line = erase;
}

G_GNUC_PRINTF(2, 0) static void write_line(uint64_t repeats, const char *format, va_list args)
{
    g_autofree char *message = g_strdup_vprintf(format, args);
    g_autoptr(GString) line = g_string_new(erase_line ? "\r\033[K" : "");

    if (relay_message && relay_message(message))
        return;
    sb_text_puts(line, "signalbus: ");
    sb_text_escape(line, sb_str_of(message), SB_ESCAPE_LINE);
    if (repeats)
        g_string_append_printf(line, " (%" G_GUINT64_FORMAT " so far; now logged less often)",
                               repeats);
    sb_text_puts(line, "\n");
    if (!log_queue_add(line->str))
        io_write(STDERR_FILENO, line->str, line->len);
}

void log_line(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    write_line(0, format, args);
    va_end(args);
}

void log_complain(struct complaint *complaint, const char *format, ...)
{
    uint64_t leading = ++complaint->count;
    va_list args;

    while (leading % 10 == 0)
        leading /= 10;
    if (complaint->count > 10 && leading != 1 && leading != 2 && leading != 5)
        return;
    va_start(args, format);
    write_line(complaint->count >= 10 ? complaint->count : 0, format, args);
    va_end(args);
}
