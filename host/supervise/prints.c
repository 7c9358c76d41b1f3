#include "supervise/prints.h"

#include "base/io.h"
#include "base/log.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 64 << 10,  /* What a pipe holds, so that one read empties it. */
    LONGEST_LINE = 32 << 10 /* A line that has not ended by then is logged in parts. */
};

bool prints_open(struct prints *prints, const char *instance, int *write_fd)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *prints = (struct prints){ends[0], g_strdup(instance), g_string_new(NULL)};
    *write_fd = ends[1];
    return true;
}

static void log_first(struct prints *prints, size_t len)
{
    /* This also replaces NUL bytes, which would end the text. */
    g_autofree char *text = g_utf8_make_valid(prints->pending->str, (gssize)len);

    log_printed(prints->instance, text);
    if (prints->sandbox)
        sandbox_log_advice(prints->sandbox, text);
    g_string_erase(prints->pending, 0, (gssize)len);
}

/* Where a long line can be cut, though its last character may not be whole yet. */
static size_t before_last_character(const GString *text)
{
    const char *last = g_utf8_find_prev_char(text->str, text->str + text->len);

    return last && last > text->str ? (size_t)(last - text->str) : text->len;
}

void prints_read(struct prints *prints)
{
    GString *pending = prints->pending;

    if (prints->fd < 0)
        return;
    size_t held = pending->len;
    g_string_set_size(pending, held + PIPE_BYTES);
    ssize_t count = read(prints->fd, pending->str + held, PIPE_BYTES);
    g_string_truncate(pending, held + (size_t)MAX(count, 0));
    if (count == 0)
        io_close(&prints->fd);

    const char *last_end = memrchr(pending->str, '\n', pending->len);
    if (last_end)
        log_first(prints, (size_t)(last_end - pending->str) + 1);
    if (pending->len > LONGEST_LINE)
        log_first(prints, before_last_character(pending));
}

void prints_close(struct prints *prints)
{
    if (!prints->pending)
        return;
    prints_read(prints);
    log_first(prints, prints->pending->len);
    io_close(&prints->fd);
    g_string_free(g_steal_pointer(&prints->pending), true);
    g_free(prints->instance);
}
