/* Decides from a request's headers whether its sender may use the daemon. */
#include "common/loopback.h"
#include "server/request.h"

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
    const char *header = request->headers[HEADER_AUTHORIZATION];

    if (request->route->is_public ||
        (header && g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) == 0 &&
         secrets_equal(header + strlen(BEARER), request->policy->token)))
        return true;
    return request_refuse(request, HTTP_STATUS_UNAUTHORIZED,
                          "expected the header Authorization: Bearer TOKEN, with the host's token");
}

static bool names_loopback(const char *header)
{
    bool bracketed = *header == '[';
    g_autofree char *host = g_ascii_strdown(
        header + bracketed, (gssize)strcspn(header + bracketed, bracketed ? "]" : ":"));

    return loopback_is_host(host);
}

/* A page whose own name was made to resolve to the loopback shows in Host. */
static bool check_host(struct request *request)
{
    const char *host = request->headers[HEADER_HOST];

    if (host && !names_loopback(host))
        return request_refuse(request, HTTP_STATUS_FORBIDDEN,
                              "expected localhost or a loopback address in Host; for other "
                              "names, set a token");
    return true;
}

/* Any web page can make the browser send requests to the loopback. Browsers mark those. */
static bool check_not_from_page(struct request *request)
{
    const char *site = request->headers[HEADER_FETCH_SITE];

    if (request->headers[HEADER_ORIGIN] || (site && !g_str_equal(site, "none")))
        return request_refuse(request, HTTP_STATUS_FORBIDDEN, "web pages may not use this port");
    return true;
}

/* Another port of this machine counts as the same site, and so its requests carry the cookies. */
static bool check_not_loaded_by_stranger(struct request *request)
{
    const char *site = request->headers[HEADER_FETCH_SITE];
    bool is_own = !site || g_str_equal(site, "none") || g_str_equal(site, "same-origin");
    bool is_visit = g_strcmp0(request->headers[HEADER_FETCH_MODE], "navigate") == 0;

    if (request->headers[HEADER_ORIGIN] || !(is_own || is_visit))
        return request_refuse(request, HTTP_STATUS_FORBIDDEN,
                              "other sites may link to this page, but not load it");
    return true;
}

/* No page can speak gRPC, and so that port needs no guard against them. */
bool guard_admit(struct request *request)
{
    bool has_token = request->policy->token != NULL;

    if (request->route->is_page)
        return check_not_loaded_by_stranger(request) && (has_token || check_host(request));
    if (has_token)
        return check_token(request);
    return request->input == INPUT_GRPC || (check_not_from_page(request) && check_host(request));
}
