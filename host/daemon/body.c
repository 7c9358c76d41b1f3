/* Collects and unzips a request's body, within the limits on memory. */
#include "daemon/request.h"

#include <libdeflate.h>
#include <signalbus/text.h>

static size_t largest_body(const struct request *request)
{
    return MIN(BODY_MAX_BYTES, request->policy->max_buffered);
}

static bool refuse_size(struct request *request)
{
    return request_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE,
                          largest_body(request) == BODY_MAX_BYTES
                              ? "the body is larger than the limit of 64 MiB; send smaller batches"
                              : "the body is larger than max_buffered; send smaller batches");
}

static bool take_room(struct request *request, size_t bytes)
{
    return daemon_buffer(request->daemon, request->policy, &request->buffered, bytes) ||
           request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                          "other requests are using all of max_buffered; try again");
}

bool body_check_length(struct request *request)
{
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);

    return !length || g_ascii_strtoull(length, NULL, 10) <= largest_body(request) ||
           refuse_size(request);
}

bool body_add(struct request *request, const char *data, size_t len)
{
    size_t total = request->body->len + len;

    if (total > largest_body(request) ? refuse_size(request) : take_room(request, total)) {
        sb_text_add(request->body, data, len);
        return true;
    }
    g_string_free(request->body, true);
    request->body = g_string_new(NULL);
    daemon_buffer(request->daemon, request->policy, &request->buffered, 0);
    return false;
}

/* The size that the last member claims: right for a body of one member. */
static size_t claimed_size(const GString *zipped)
{
    uint32_t size = 0;

    if (zipped->len >= sizeof size)
        memcpy(&size, zipped->str + zipped->len - sizeof size, sizeof size);
    return GUINT32_FROM_LE(size);
}

/* The library reads one member at a time, into a buffer that must be large enough. */
static bool gunzip(struct request *request, struct libdeflate_decompressor *inflater,
                   const GString *zipped)
{
    GString *out = request->body;
    size_t room = MIN(claimed_size(zipped), largest_body(request));

    for (size_t done = 0, used, made; done < zipped->len;) {
        if (!take_room(request, MAX(room, request->buffered)))
            return false;
        char *end = sb_text_reserve(out, room - out->len);
        enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            inflater, zipped->str + done, zipped->len - done, end, room - out->len, &used, &made);

        if (result == LIBDEFLATE_SUCCESS) {
            sb_text_end(out, end + made);
            done += used;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            return request_refuse(request, MHD_HTTP_BAD_REQUEST, "the body is not valid gzip");
        } else if (room == largest_body(request)) {
            return refuse_size(request);
        } else {
            room = MIN(2 * room + zipped->len, largest_body(request));
        }
    }
    return true;
}

bool body_decompress(struct request *request)
{
    const char *header = request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    g_autofree char *encoding = g_ascii_strdown(header ? header : "", -1);

    if (!*encoding || g_str_equal(encoding, "identity"))
        return true;
    if (!g_str_equal(encoding, "gzip") && !g_str_equal(encoding, "x-gzip"))
        return request_refuse(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                              "expected gzip or no Content-Encoding");
    g_autoptr(GString) zipped = request->body;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

    request->body = g_string_new(NULL);
    bool ok = gunzip(request, inflater, zipped);
    libdeflate_free_decompressor(inflater);
    return ok;
}
