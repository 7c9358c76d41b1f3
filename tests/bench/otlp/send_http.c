#include "sender.h"

#include <err.h>
#include <glib.h>
#include <sys/uio.h>
#include <unistd.h>

static void await_reply(int fd)
{
    static const char length_header[] = "content-length:";
    char reply[4096];
    size_t have = 0;

    for (size_t wanted = SIZE_MAX; have < wanted;) {
        ssize_t got = read(fd, reply + have, sizeof reply - 1 - have);

        if (got <= 0)
            errx(1, "no reply");
        have += (size_t)got;
        reply[have] = '\0';
        const char *blank = strstr(reply, "\r\n\r\n");
        const char *length = strcasestr(reply, length_header);
        if (blank)
            wanted = (size_t)(blank + 4 - reply) +
                     (length ? strtoul(length + strlen(length_header), NULL, 10) : 0);
    }
    if (!g_str_has_prefix(reply, "HTTP/1.1 2"))
        errx(1, "%s", reply);
}

void send_http(struct sender *sender, sb_str body)
{
    g_autofree char *head = g_strdup_printf(
        "POST /v1/traces HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: %s\r\n%s"
        "Content-Length: %zu\r\n\r\n",
        sender->type, sender->is_zipped ? "Content-Encoding: gzip\r\n" : "", body.len);
    const struct iovec parts[] = {{head, strlen(head)}, {(void *)body.ptr, body.len}};

    if (writev(sender->fd, parts, G_N_ELEMENTS(parts)) != (ssize_t)(strlen(head) + body.len))
        err(1, "write");
    await_reply(sender->fd);
}
