#include "server/http_reply.h"

#include "common/clock.h"

static void write_header(GString *out, const char *name, const char *value)
{
    sb_text_puts(out, name);
    sb_text_puts(out, ": ");
    sb_text_puts(out, value);
    sb_text_puts(out, "\r\n");
}

/* Only the loop's thread writes replies. The host sets no locale for times. */
static const char *date_now(void)
{
    static char text[sizeof "Thu, 01 Jan 1970 00:00:00 GMT"];
    static time_t written_at;
    time_t now = clock_wall_seconds();
    struct tm parts;

    if (now != written_at && gmtime_r(&now, &parts))
        strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", &parts);
    written_at = now;
    return text;
}

static void write_head(GString *out, const struct request *request, struct http_manner manner)
{
    unsigned status = request->status;

    sb_text_puts(out, "HTTP/1.1 ");
    sb_text_uint(out, status);
    sb_text_puts(out, " ");
    sb_text_puts(out, http_status_str(status));
    sb_text_puts(out, "\r\nContent-Length: ");
    sb_text_uint(out, request->reply->len);
    sb_text_puts(out, "\r\n");
    write_header(out, "Content-Type", request->reply_type);
    write_header(out, "Date", date_now());
    write_header(out, "X-Content-Type-Options", "nosniff");
    if (!manner.stays_open || manner.is_1_0)
        write_header(out, "Connection", manner.stays_open ? "keep-alive" : "close");
    if (status == HTTP_STATUS_SERVICE_UNAVAILABLE)
        write_header(out, "Retry-After", "1");
    for (char **line = request->reply_headers; line && *line; line++)
        g_string_append_printf(out, "%s\r\n", *line);
    if (status == HTTP_STATUS_UNAUTHORIZED && !request->route->is_page)
        write_header(out, "WWW-Authenticate", "Bearer");
    if (status == HTTP_STATUS_METHOD_NOT_ALLOWED)
        write_header(out, "Allow", request->route->decode ? "POST" : "GET, HEAD");
    sb_text_puts(out, "\r\n");
}

static void word_refusal(struct request *request)
{
    request->reply_type = TYPE_JSON;
    if (request->route && request->route->write_error)
        request->route->write_error(request);
    else
        receipt_write_error(request->refusal, request->reply);
}

void http_reply_write(GString *out, struct request *request, struct http_manner manner)
{
    if (request->refusal)
        word_refusal(request);
    /* A plugin may choose these, and a client would take their body for the next reply. */
    if (request->status == HTTP_STATUS_NO_CONTENT || request->status == HTTP_STATUS_NOT_MODIFIED)
        g_string_truncate(request->reply, 0);
    write_head(out, request, manner);
    if (!manner.is_head)
        sb_text_add(out, request->reply->str, request->reply->len);
}

void http_reply_and_close(struct connection *connection, unsigned status, const char *message)
{
    struct request *request = request_new(connection, INPUT_HTTP);

    request_refuse(request, status, message);
    http_reply_write(connection->out, request, (struct http_manner){0});
    request_free(request);
    connection_finish(connection);
}
