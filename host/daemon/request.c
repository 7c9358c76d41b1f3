#include "daemon/request.h"

#include <signalbus/text.h>

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

bool request_refuse(struct request *request, unsigned status, const char *message)
{
    GString *reply = g_string_truncate(request->reply, 0);

    request->status = status;
    request->reply_type = TYPE_JSON;
    if (request->route->write_error) {
        request->route->write_error(request, message);
    } else {
        sb_text_puts(reply, "{\"error\":");
        sb_text_quote(reply, sb_str_of(message));
        sb_text_puts(reply, "}\n");
    }
    return false;
}

bool request_submit(struct request *request, struct decoder *decoder, struct intake_counts *counts)
{
    g_autoptr(GError) error = NULL;

    /* Of all the errors, 503 is the one that every OTLP exporter retries. */
    return intake_submit(request->daemon->context.intake, decoder, false, counts, &error) ||
           request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, error->message);
}

enum MHD_Result request_send(struct request *request)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(
        request->reply->len, request->reply->str, MHD_RESPMEM_MUST_COPY);

    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, request->reply_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    if (request->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    if (request->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (request->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW,
                                request->route->takes_body ? "POST" : "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(request->connection, request->status, response);
    MHD_destroy_response(response);
    return result;
}
