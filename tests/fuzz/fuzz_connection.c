/* The bytes of one connection, to each protocol of a real server: it ends, and
 * gives back all its memory and its descriptor. */
#include "base/io.h"
#include "fuzz.h"
#include "server/protocols.h"
#include "server/request.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MAX_BUFFERED = 64 << 10, /* So that the limit is within reach. */
    POLL_US = 20,
    PATIENCE_US = 20 * G_USEC_PER_SEC
};

static struct fuzzed_port {
    enum input_id input;
    const struct protocol *protocol;
    struct sockaddr_un address;
    socklen_t address_len;
} ports[] = {
    {INPUT_HTTP, &protocol_http},
    {INPUT_GRPC, &protocol_grpc},
    {INPUT_SOCKET, &protocol_socket},
};

static struct quota descriptors = {.limit = 10};

static void answer_query(struct request *request, void *data)
{
    request_refuse(request, HTTP_STATUS_NOT_FOUND, "no such path");
}

static void run_command(const char *line, int fd, void *data)
{
}

/* Binding with no name gives an abstract one. */
static void open_port(struct server *server, struct fuzzed_port *port)
{
    struct sockaddr *address = (struct sockaddr *)&port->address;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);

    address->sa_family = AF_UNIX;
    port->address_len = sizeof port->address;
    if (fd < 0 || bind(fd, address, sizeof(sa_family_t)) != 0 || listen(fd, 1) != 0 ||
        getsockname(fd, address, &port->address_len) != 0)
        abort();
    server_listen(server, port->input, port->protocol, fd, g_strdup("the port"));
}

static struct server *start_server(void)
{
    static struct config *config;
    struct intake_rules rules = {0};

    config = config_load(FUZZ_CONFIG, NULL);
    struct policy *policy = config ? policy_load(config, NULL) : NULL;
    if (!policy || !intake_rules_load(&rules, config, NULL))
        abort();
    policy->max_buffered = MAX_BUFFERED;
    struct intake *intake = intake_new(journal_open_memory(), &rules, NULL, NULL);
    struct server_hooks hooks = {answer_query, run_command};
    struct server *server = intake ? server_start(intake, policy, &descriptors, hooks, NULL) : NULL;
    if (!server)
        abort();
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        open_port(server, &ports[i]);
    return server;
}

static void converse(const struct fuzzed_port *port, const uint8_t *data, size_t size)
{
    AUTO_FD fd = socket(AF_UNIX, SOCK_STREAM, 0);
    char reply[4096];

    if (fd < 0 || connect(fd, (const struct sockaddr *)&port->address, port->address_len) != 0)
        abort();
    send(fd, data, size, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(fd, SHUT_WR);
    while (read(fd, reply, sizeof reply) > 0)
        ;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct server *server;

    if (!server)
        server = start_server();
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        converse(&ports[i], data, size);
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_US;
    while (server->memory.used > 0 || descriptors.used > 0) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline_us);
        g_usleep(POLL_US);
    }
    return 0;
}
