/* Addresses, credentials and TLS. Only the listed servers are ever dialled. */
#include "broker.h"

#include <errno.h>
#include <unistd.h>

enum {
    USUAL_PORT = 4222,
    LONGEST_DIAL_MS = 2000,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(natsOptions, natsOptions_Destroy)

static const char *option_text(const struct broker *broker, const char *name)
{
    return broker->host->option(broker->host, name).text.ptr;
}

const char *connect_last_error(natsStatus status)
{
    natsStatus last;
    const char *text = nats_GetLastError(&last);
    const char *after_place = text && last == status ? strstr(text, "): ") : NULL;

    return after_place ? after_place + strlen("): ") : natsStatus_GetText(status);
}

static bool is_server(GUri *uri)
{
    const char *scheme = g_uri_get_scheme(uri);
    const char *name = g_uri_get_host(uri);

    return (g_str_equal(scheme, "nats") || g_str_equal(scheme, "tls")) && name && *name &&
           g_uri_get_port(uri) != 0 && strlen(g_uri_get_path(uri)) <= 1 && !g_uri_get_query(uri);
}

/* No message quotes an address, which may hold a password. */
static sb_status read_servers(struct broker *broker)
{
    const sb_host *host = broker->host;
    g_auto(GStrv) words = g_strsplit_set(option_text(broker, "servers"), ", \t", -1);

    if (strchr(option_text(broker, "servers"), '@'))
        return host->fail(host, SB_FAIL,
                          "servers: put credentials in user and password, or in token");
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        g_autofree char *url = g_strconcat(strstr(*word, "://") ? "" : "nats://", *word, NULL);
        g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);

        if (!uri || !is_server(uri))
            return host->fail(host, SB_FAIL,
                              "servers: expected nats://HOST:PORT or tls://HOST:PORT as number %u",
                              broker->servers->len + 1);
        g_ptr_array_add(broker->servers, g_steal_pointer(&uri));
    }
    if (broker->servers->len == 0)
        return host->fail(host, SB_FAIL, "servers: expected at least one");
    broker->next_server = (guint)g_random_int_range(0, (gint32)broker->servers->len);
    return SB_OK;
}

/* libnats would print what broker_fail reports. */
static void keep_quiet(natsConnection *connection, natsSubscription *subscription,
                       natsStatus status, void *user)
{
}

static natsStatus set_login(const struct broker *broker, natsOptions *options)
{
    const char *user = option_text(broker, "user");
    const char *token = option_text(broker, "token");
    const char *credentials = option_text(broker, "credentials");

    if (user)
        return natsOptions_SetUserInfo(options, user, option_text(broker, "password"));
    if (token)
        return natsOptions_SetToken(options, token);
    return credentials ? natsOptions_SetUserCredentialsFromFiles(options, credentials, NULL)
                       : NATS_OK;
}

/* The files are read for each connection, so renewed ones need no reload. */
static natsStatus set_tls(const struct broker *broker, natsOptions *options, GUri *server)
{
    const char *ca = option_text(broker, "tls_ca");
    const char *cert = option_text(broker, "tls_cert");

    if (!ca && !cert && !g_str_equal(g_uri_get_scheme(server), "tls"))
        return NATS_OK;
    natsStatus status = natsOptions_SetSecure(options, true);
    if (status == NATS_OK)
        status = natsOptions_SetExpectedHostname(options, g_uri_get_host(server));
    if (status == NATS_OK && ca)
        status = natsOptions_LoadCATrustedCertificates(options, ca);
    if (status == NATS_OK && cert)
        status = natsOptions_LoadCertificatesChain(options, cert, option_text(broker, "tls_key"));
    return status;
}

static natsStatus make_options(const struct broker *broker, GUri *server, natsOptions **made)
{
    natsStatus status = natsOptions_Create(made);

    if (status == NATS_OK)
        status = set_login(broker, *made);
    return status == NATS_OK ? set_tls(broker, *made, server) : status;
}

static sb_status check_logins(const struct broker *broker)
{
    const sb_host *host = broker->host;
    bool has_user = option_text(broker, "user");
    bool has_token = option_text(broker, "token");
    bool has_file = option_text(broker, "credentials");

    if (has_user != (option_text(broker, "password") != NULL))
        return host->fail(host, SB_FAIL, "user and password go together");
    if (has_user + has_token + has_file > 1)
        return host->fail(host, SB_FAIL, "give only one of user, token and credentials");
    if (!option_text(broker, "tls_cert") != !option_text(broker, "tls_key"))
        return host->fail(host, SB_FAIL, "tls_cert and tls_key go together");
    return SB_OK;
}

sb_status connect_read_options(struct broker *broker)
{
    static const char *const files[] = {"credentials", "tls_ca", "tls_cert", "tls_key"};
    const sb_host *host = broker->host;
    g_autoptr(natsOptions) options = NULL;

    if (read_servers(broker) != SB_OK || check_logins(broker) != SB_OK)
        return SB_FAIL;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *path = option_text(broker, files[i]);

        if (path && access(path, R_OK) != 0)
            return host->fail(host, SB_FAIL, "%s: cannot read %s: %s", files[i], path,
                              g_strerror(errno));
    }
    natsStatus status = make_options(broker, broker->servers->pdata[0], &options);
    return status == NATS_OK ? SB_OK : host->fail(host, SB_FAIL, "%s", connect_last_error(status));
}

static natsStatus dial(struct broker *broker, GUri *server)
{
    int port = g_uri_get_port(server);
    g_autofree char *url =
        g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(server), NULL, g_uri_get_host(server),
                   port < 0 ? USUAL_PORT : port, "", NULL, NULL);
    g_autofree char *name =
        g_strdup_printf("signalbus %s %s", g_get_host_name(), broker->host->instance);
    g_autoptr(natsOptions) options = NULL;
    natsStatus status = make_options(broker, server, &options);

    g_strlcpy(broker->server, url, sizeof broker->server);
    /* Without a URL of ours, libnats would dial its default one. */
    if (status != NATS_OK || (status = natsOptions_SetURL(options, url)) != NATS_OK)
        return status;
    natsOptions_SetName(options, name);
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_SetIgnoreDiscoveredServers(options, true);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetErrorHandler(options, keep_quiet, NULL);
    natsOptions_SetTimeout(options, MIN(broker_wait_ms(broker), LONGEST_DIAL_MS));
    natsOptions_SetWriteDeadline(options, broker_wait_ms(broker));
    return natsConnection_Connect(&broker->connection, options);
}

sb_status connect_to_any(struct broker *broker)
{
    g_autoptr(GString) causes = g_string_new(NULL);

    for (guint i = 0; i < broker->servers->len && clock_ms() < broker->deadline_ms; i++) {
        GUri *server = broker->servers->pdata[broker->next_server++ % broker->servers->len];
        natsStatus status = dial(broker, server);

        if (status == NATS_OK) {
            status = natsConnection_JetStream(&broker->js, broker->connection, NULL);
            return status == NATS_OK ? SB_OK : broker_fail(broker, status, "use JetStream");
        }
        g_string_append_printf(causes, "%s %s: %s", i ? ";" : " to", broker->server,
                               connect_last_error(status));
    }
    return broker->host->fail(broker->host, SB_RETRY, "cannot connect%s",
                              causes->len ? causes->str : " in time");
}
