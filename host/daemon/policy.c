#include "daemon/policy.h"

#include "daemon/tls.h"

#include <arpa/inet.h>
#include <netdb.h>

enum {
    LEAST_JOURNAL_CAP = 64 << 10,
    MOST_CONNECTIONS = 100000
};

bool policy_is_loopback(const char *address)
{
    struct in_addr v4;
    struct in6_addr v6;

    if (inet_pton(AF_INET, address, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, address, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

/* Takes HOST:PORT, [V6]:PORT, :PORT for every interface, or PORT for the loopback. */
static bool resolve(struct policy *policy, const char *text)
{
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    g_autofree char *host = colon ? g_strndup(text, (size_t)(colon - text)) : g_strdup("localhost");
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found;

    g_strstrip(g_strdelimit(host, "[]", ' '));
    /* A client that says "localhost" tries IPv4 too; one that says 127.0.0.1 tries nothing else. */
    const char *name = !*host ? "0.0.0.0" : g_str_equal(host, "localhost") ? "127.0.0.1" : host;
    if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL) ||
        getaddrinfo(name, port, &hints, &found) != 0)
        return false;
    memcpy(&policy->address, found->ai_addr, policy->address_len = found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

static bool read_address(struct policy *policy, const struct section *section, const char *text,
                         GError **error)
{
    char numeric[NI_MAXHOST] = "";

    if (g_ascii_strcasecmp(text, "off") == 0)
        return true;
    policy->http = g_strdup(text);
    if (!resolve(policy, text))
        return section_error(
            section, "http", error,
            "http: found \"%s\", expected an address such as 127.0.0.1:4318, or off", text);
    getnameinfo((struct sockaddr *)&policy->address, policy->address_len, numeric, sizeof numeric,
                NULL, 0, NI_NUMERICHOST);
    if (!policy->token && !policy_is_loopback(numeric))
        return section_error(section, "http", error,
                             "http: other machines can reach %s, so it needs a token; add "
                             "token = ${SIGNALBUS_TOKEN}",
                             text);
    return true;
}

static bool read_certificate(struct policy *policy, const struct config *config, GError **error)
{
    const struct section *section = config_section(config, "host");
    const char *cert = settings_get(config->host, "tls_cert").text.ptr;
    const char *key = settings_get(config->host, "tls_key").text.ptr;
    g_autoptr(GError) cause = NULL;

    if (!cert != !key)
        return section_error(section, cert ? "tls_cert" : "tls_key", error,
                             "TLS needs both tls_cert and tls_key");
    if (cert && !(policy->certificate = tls_load(cert, key, &cause)))
        return section_error(section, "tls_cert", error, "tls_cert and tls_key: %s",
                             cause->message);
    return true;
}

static bool check_limits(const struct policy *policy, const struct section *section, GError **error)
{
    if (policy->token && !*policy->token)
        return section_error(section, "token", error, "token: the value is empty");
    if (policy->journal.cap < LEAST_JOURNAL_CAP)
        return section_error(section, "journal_cap", error, "journal_cap: expected at least 64KiB");
    if (policy->max_connections < 1 || policy->max_connections > MOST_CONNECTIONS)
        return section_error(section, "max_connections", error, "max_connections: expected 1 to %d",
                             MOST_CONNECTIONS);
    if (policy->request_timeout_ms == 0)
        return section_error(section, "request_timeout", error,
                             "request_timeout: expected more than 0");
    return true;
}

struct policy *policy_load(const struct config *config, GError **error)
{
    const struct section *section = config_section(config, "host");
    const struct settings *host = config->host;
    struct policy *policy = g_new(struct policy, 1);

    *policy = (struct policy){
        .references = 1,
        .state_dir = config_state_dir(host),
        .socket = config_socket(host),
        .dedup_window = (uint64_t)settings_get(host, "dedup_window").integer,
        .max_connections = (uint64_t)settings_get(host, "max_connections").integer,
        .token = g_strdup(settings_get(host, "token").text.ptr),
        .follow = config_path_list(section, settings_get(host, "follow").text.ptr),
        .journal.cap = (uint64_t)settings_get(host, "journal_cap").integer,
        .journal.retain_size = (uint64_t)settings_get(host, "retain_size").integer,
        .journal.retain_ms = settings_get(host, "retain_time").integer,
        .max_buffered = (uint64_t)settings_get(host, "max_buffered").integer,
        .request_timeout_ms = settings_get(host, "request_timeout").integer,
        .stop_timeout_ms = settings_get(host, "stop_timeout").integer,
    };
    if (!check_limits(policy, section, error) ||
        !read_address(policy, section, settings_get(host, "http").text.ptr, error) ||
        !read_certificate(policy, config, error))
        g_clear_pointer(&policy, policy_unref);
    return policy;
}

struct policy *policy_ref(struct policy *policy)
{
    policy->references++;
    return policy;
}

void policy_unref(struct policy *policy)
{
    if (!policy || --policy->references > 0)
        return;
    g_free(policy->state_dir);
    g_free(policy->socket);
    g_free(policy->http);
    g_free(policy->token);
    g_strfreev(policy->follow);
    g_free(policy);
}

const char *policy_needs_restart(const struct policy *old, const struct policy *fresh)
{
    const struct {
        const char *key;
        bool differs;
    } fixed[] = {
        {"state_dir", !g_str_equal(old->state_dir, fresh->state_dir)},
        {"socket", !g_str_equal(old->socket, fresh->socket)},
        {"http", g_strcmp0(old->http, fresh->http) != 0},
        {"tls_cert", !old->certificate != !fresh->certificate},
        {"dedup_window", old->dedup_window != fresh->dedup_window},
        {"max_connections", old->max_connections != fresh->max_connections},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
        if (fixed[i].differs)
            return fixed[i].key;
    }
    return NULL;
}
