/* Decides from a request's headers whether it may go on. */
#include "daemon/request.h"

#define BEARER "Bearer "

/* Takes the same time wherever the two differ. */
static bool secrets_equal(const char *given, const char *expected)
{
    size_t given_len = strlen(given);
    size_t expected_len = strlen(expected);
    size_t difference = given_len ^ expected_len;

    for (size_t i = 0; i < given_len; i++)
        difference |= (unsigned char)(given[i] ^ expected[i % expected_len]);
    return difference == 0;
}

static bool check_token(struct request *request)
{
    const char *header = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);

    if (request->route->is_public ||
        (header && g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) == 0 &&
         secrets_equal(header + strlen(BEARER), request->policy->token)))
        return true;
    return request_refuse(request, MHD_HTTP_UNAUTHORIZED,
                          "expected the header Authorization: Bearer TOKEN, with the host's token");
}

static bool names_loopback(const char *header)
{
    bool bracketed = *header == '[';
    g_autofree char *host = g_ascii_strdown(
        header + bracketed, (gssize)strcspn(header + bracketed, bracketed ? "]" : ":"));

    return g_str_equal(host, "localhost") || policy_is_loopback(host);
}

/* Any web page can make the browser send requests to the loopback. Browsers mark
 * those, but for a page whose own name was made to resolve there, which then
 * shows in Host. */
static bool check_not_from_page(struct request *request)
{
    const char *site = request_header(request, "Sec-Fetch-Site");
    const char *host = request_header(request, MHD_HTTP_HEADER_HOST);

    if (request_header(request, MHD_HTTP_HEADER_ORIGIN) || (site && !g_str_equal(site, "none")))
        return request_refuse(request, MHD_HTTP_FORBIDDEN, "web pages may not use this port");
    if (host && !names_loopback(host))
        return request_refuse(request, MHD_HTTP_FORBIDDEN,
                              "expected localhost or a loopback address in Host; for other "
                              "names, set a token");
    return true;
}

static enum MHD_Result count_lengths(void *count, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    *(int *)count += g_ascii_strcasecmp(name, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0 ||
                     g_ascii_strcasecmp(name, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0;
    return MHD_YES;
}

/* The library would pick one, and a proxy in front of us might pick the other. */
static bool check_one_length(struct request *request)
{
    int count = 0;

    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, count_lengths, &count);
    return count <= 1 || request_refuse(request, MHD_HTTP_BAD_REQUEST,
                                        "expected one Content-Length or Transfer-Encoding");
}

static bool check_method(struct request *request, const char *method)
{
    bool reads = g_str_equal(method, "GET") || g_str_equal(method, "HEAD");

    if (request->route->takes_body ? g_str_equal(method, "POST") : reads)
        return true;
    if (!request->route->path)
        return request_refuse(request, MHD_HTTP_NOT_FOUND,
                              "no such path; events go to /v1/events, /v1/traces or /v1/logs");
    return request_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED,
                          request->route->takes_body ? "expected POST" : "expected GET");
}

bool guard_admit(struct request *request, const char *method)
{
    return (request->policy->token ? check_token(request) : check_not_from_page(request)) &&
           check_one_length(request) && check_method(request, method);
}
