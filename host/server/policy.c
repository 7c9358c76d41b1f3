#include "server/policy.h"

#include <sys/resource.h>

enum {
    LEAST_JOURNAL_CAP = 64 << 10,
    MOST_CONNECTIONS = 100000,
    OTLP_HTTP_PORT = 4318,
    OTLP_GRPC_PORT = 4317,
    MEMORY_PER_BUFFERED = 4 /* The rest is for ids, threads, and the request being decoded. */
};

static bool read_address(const struct policy *policy, const struct config *config, const char *key,
                         struct address *address, GError **error)
{
    const struct section *section = config_section(config, "host");
    const char *text = settings_get(config->host, key).text.ptr;

    if (g_ascii_strcasecmp(text, "off") == 0)
        return true;
    if (!address_parse(address, text))
        return section_error(section, key, error,
                             "%s: found \"%s\", expected an address such as 127.0.0.1:%d, or off",
                             key, text, address == &policy->grpc ? OTLP_GRPC_PORT : OTLP_HTTP_PORT);
    if (!policy->token && !address_is_loopback(address))
        return section_error(section, key, error,
                             "%s: other machines can reach %s, so it needs a token; add "
                             "token = ${SIGNALBUS_TOKEN}",
                             key, text);
    return true;
}

static bool read_grpc(struct policy *policy, const struct config *config, GError **error)
{
    policy->grpc_is_default = !settings_get(config->host, "grpc").text.ptr;
    if (policy->grpc_is_default) {
        if (address_port(&policy->http) == OTLP_HTTP_PORT) {
            policy->grpc = policy->http;
            address_set_port(&policy->grpc, OTLP_GRPC_PORT);
        }
        return true;
    }
    if (!read_address(policy, config, "grpc", &policy->grpc, error))
        return false;
    if (address_port(&policy->grpc) != 0 && address_equal(&policy->grpc, &policy->http))
        return section_error(config_section(config, "host"), "grpc", error,
                             "grpc: http has that address; give each a port of its own");
    return true;
}

static uint64_t fit_to_memory(uint64_t bytes)
{
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    struct rlimit limit;

    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        if (getrlimit(resources[i], &limit) == 0)
            bytes = MIN(bytes, limit.rlim_cur / MEMORY_PER_BUFFERED);
    }
    return bytes;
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
    if (cert && !(policy->certificate = certificate_load(cert, key, &cause)))
        return section_error(section, "tls_cert", error, "tls_cert and tls_key: %s",
                             cause->message);
    return true;
}

static bool check_limits(const struct policy *policy, const struct section *section, GError **error)
{
    if (policy->token && !*policy->token)
        return section_error(section, "token", error, "token: the value is empty");
    if (policy->token && strpbrk(policy->token, "\r\n"))
        return section_error(section, "token", error,
                             "token: it has several lines, which no client can send");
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
        .call_memory = settings_get(host, "call_memory").integer,
        .session_timeout_ms = settings_get(host, "session_timeout").integer,
        .max_connections = (uint64_t)settings_get(host, "max_connections").integer,
        .log_format = settings_get(host, "log_format").integer,
        .token = g_strdup(settings_get(host, "token").text.ptr),
        .follow = config_path_list(section, settings_get(host, "follow").text.ptr),
        .event_types = config->event_types,
        .journal.cap = (uint64_t)settings_get(host, "journal_cap").integer,
        .journal.retain_size = (uint64_t)settings_get(host, "retain_size").integer,
        .journal.retain_ms = settings_get(host, "retain_time").integer,
        .max_buffered = fit_to_memory((uint64_t)settings_get(host, "max_buffered").integer),
        .request_timeout_ms = settings_get(host, "request_timeout").integer,
        .stop_timeout_ms = settings_get(host, "stop_timeout").integer,
    };
    if (!check_limits(policy, section, error) ||
        !read_address(policy, config, "http", &policy->http, error) ||
        !read_grpc(policy, config, error) || !read_certificate(policy, config, error))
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
    certificate_unref(policy->certificate);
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
        {"http", !address_equal(&old->http, &fresh->http)},
        {"grpc", !address_equal(&old->grpc, &fresh->grpc)},
        {"tls_cert", !old->certificate != !fresh->certificate},
        {"dedup_window", old->dedup_window != fresh->dedup_window},
        {"call_memory", old->call_memory != fresh->call_memory},
        {"session_timeout", old->session_timeout_ms != fresh->session_timeout_ms},
        {"max_connections", old->max_connections != fresh->max_connections},
        {"log_format", old->log_format != fresh->log_format},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
        if (fixed[i].differs)
            return fixed[i].key;
    }
    return NULL;
}
