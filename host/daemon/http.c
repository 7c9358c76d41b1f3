#include "daemon/http.h"

#include "base/error.h"
#include "base/io.h"
#include "base/lock.h"
#include "daemon/request.h"
#include "daemon/tls.h"

#include <netdb.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    CONNECTION_MEMORY = 64 << 10,
    THREAD_STACK = 1 << 20,
    SPARE_CONNECTIONS = 64, /* Past the limit, these many can still be told 503. */
    LARGE_BODY = 2 << 20,
    LARGE_AT_ONCE = 2, /* Decoding takes a multiple of a body's size. */
    LINGER_MS = 5000,
    FAREWELL_MS = 2000,
};

// clang-format off
static const struct route routes[] = {
    {"/v1/events",  .takes_body = true, .answer = http_answer_events},
    {"/v1/traces",  .takes_body = true, .answer = http_answer_otlp, .write_error = http_write_otlp_error},
    {"/v1/logs",    .takes_body = true, .answer = http_answer_otlp, .write_error = http_write_otlp_error},
    {"/v1/metrics", .takes_body = true, .answer = http_answer_otlp, .write_error = http_write_otlp_error},
    {"/healthz",    .is_public = true,  .answer = http_answer_health},
    {"/metrics",    .answer = http_answer_metrics},
    {NULL,          .answer = http_answer_plugin},
};
// clang-format on

struct client {
    int fd;
    bool over_limit;
    _Atomic int64_t deadline_ms;
};

struct http {
    struct daemon *daemon;
    struct MHD_Daemon *server;
    char *url;
    sem_t large_turns;
    atomic_int answering;

    pthread_mutex_t lock;
    GHashTable *clients;
};

static struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void give_time(struct client *client, const struct policy *policy)
{
    client->deadline_ms = clock_ms() + policy->request_timeout_ms;
}

static void track_client(void *data, struct MHD_Connection *connection, void **context,
                         enum MHD_ConnectionNotificationCode code)
{
    struct http *http = data;
    struct policy *policy = daemon_policy(http->daemon);
    LOCKED(&http->lock);

    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        struct client *client = *context = g_new0(struct client, 1);

        client->fd =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        client->over_limit = g_hash_table_size(http->clients) >= policy->max_connections;
        give_time(client, policy);
        g_hash_table_add(http->clients, client);
    } else {
        g_hash_table_remove(http->clients, *context);
    }
    policy_unref(policy);
}

void http_cut_slow_clients(struct http *http)
{
    int64_t now_ms = clock_ms();
    GHashTableIter clients;
    struct client *client;
    LOCKED(&http->lock);

    g_hash_table_iter_init(&clients, http->clients);
    while (g_hash_table_iter_next(&clients, (void **)&client, NULL)) {
        if (now_ms >= client->deadline_ms)
            shutdown(client->fd, SHUT_RDWR);
    }
}

static struct request *request_new(struct http *http, struct MHD_Connection *connection,
                                   const char *path)
{
    struct request request = {
        http->daemon, daemon_policy(http->daemon), connection,
        routes,       .body = g_string_new(NULL),  .reply = g_string_new(NULL)};

    /* An endpoint that was typed with a slash at its end gives //v1/traces. */
    request.path = path + g_str_has_prefix(path, "//");
    while (request.route->path && !g_str_equal(request.route->path, request.path))
        request.route++;
    return g_memdup2(&request, sizeof request);
}

static enum MHD_Result take_headers(struct request *request, const char *method)
{
    struct client *client = client_of(request->connection);

    give_time(client, request->policy);
    if (client->over_limit)
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "max_connections is reached");
    else if (guard_admit(request, method) && body_check_length(request))
        return MHD_YES;
    request->unread = true;
    return request_send(request);
}

static void answer(struct http *http, struct request *request)
{
    if (http->daemon->stopping) {
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "signalbus is stopping");
        return;
    }
    if (!body_decompress(request))
        return;
    bool is_large = request->body->len > LARGE_BODY;
    if (is_large)
        TEMP_FAILURE_RETRY(sem_wait(&http->large_turns));
    request->route->answer(request);
    if (is_large)
        sem_post(&http->large_turns);
}

/* Called once with the headers, then with each part of the body, and last with none. */
static enum MHD_Result take_request(void *data, struct MHD_Connection *connection, const char *path,
                                    const char *method, const char *version, const char *part,
                                    size_t *part_size, void **context)
{
    struct http *http = data;
    struct request *request = *context;

    if (!request)
        return take_headers(*context = request_new(http, connection, path), method);
    if (*part_size > 0) {
        /* No reply can go out in mid-upload, so the rest of a refused body is dropped. */
        if (!request->status)
            body_add(request, part, *part_size);
        *part_size = 0;
        return MHD_YES;
    }
    client_of(connection)->deadline_ms = CLOCK_NEVER;
    request->is_counted = true;
    http->answering++;
    if (!request->status)
        answer(http, request);
    give_time(client_of(connection), request->policy);
    return request_send(request);
}

/* Closing on a client that is still sending would destroy the reply that it has yet to read. */
static void linger(int fd)
{
    int64_t deadline_ms = clock_ms() + LINGER_MS;

    shutdown(fd, SHUT_WR);
    while (clock_ms() < deadline_ms && io_readable(fd, clock_until(deadline_ms)) &&
           recv(fd, NULL, 1 << 20, MSG_TRUNC) > 0)
        ;
}

static void end_request(void *data, struct MHD_Connection *connection, void **context,
                        enum MHD_RequestTerminationCode code)
{
    struct http *http = data;
    struct request *request = g_steal_pointer(context);

    if (!request)
        return;
    http->answering -= request->is_counted;
    daemon_buffer(request->daemon, request->policy, &request->buffered, 0);
    if (request->unread && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        linger(client_of(connection)->fd);
    policy_unref(request->policy);
    g_string_free(request->body, true);
    g_string_free(request->reply, true);
    g_free(request->own_reply_type);
    g_free(request);
}

static int listen_on(struct http *http, const struct policy *policy, GError **error)
{
    struct sockaddr_storage bound = policy->address;
    socklen_t len = policy->address_len;
    int fd = socket(bound.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&bound, len) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &len) != 0) {
        error_set_errno(error, "cannot listen on %s, which is http in [host]", policy->http);
        io_close(&fd);
        return -1;
    }
    getnameinfo((struct sockaddr *)&bound, len, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    http->url = g_strdup_printf(strchr(host, ':') ? "%s://[%s]:%s" : "%s://%s:%s",
                                policy->certificate ? "https" : "http", host, port);
    return fd;
}

static bool start_server(struct http *http, const struct policy *policy, GError **error)
{
    int fd = listen_on(http, policy, error);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)policy->max_connections + SPARE_CONNECTIONS},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY},
        {MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)track_client, http},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)end_request, http},
        {policy->certificate ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, 0,
         (void *)tls_retrieve},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (policy->certificate ? MHD_USE_TLS : 0);

    if (fd < 0)
        return false;
    http->server = MHD_start_daemon(flags, 0, NULL, NULL, take_request, http, MHD_OPTION_ARRAY,
                                    options, MHD_OPTION_END);
    return http->server || error_set(error, "cannot serve %s", http->url);
}

struct http *http_start(struct daemon *daemon, GError **error)
{
    struct http *http = g_new(struct http, 1);

    *http = (struct http){daemon, .lock = PTHREAD_MUTEX_INITIALIZER,
                          .clients = g_hash_table_new_full(NULL, NULL, g_free, NULL)};
    tls_use(daemon->policy->certificate);
    sem_init(&http->large_turns, 0, LARGE_AT_ONCE);
    if (!start_server(http, daemon->policy, error))
        g_clear_pointer(&http, http_stop);
    return http;
}

void http_stop(struct http *http)
{
    if (!http)
        return;
    for (int64_t deadline_ms = clock_ms() + FAREWELL_MS;
         http->answering && clock_ms() < deadline_ms;)
        g_usleep(1000);
    if (http->server)
        MHD_stop_daemon(http->server);
    g_hash_table_unref(http->clients);
    g_free(http->url);
    g_free(http);
}

const char *http_url(const struct http *http)
{
    return http->url;
}
