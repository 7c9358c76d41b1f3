#include "server/server.h"

#include "base/processors.h"
#include "common/clock.h"

enum {
    TINY_INPUT = 8 << 10,
    MUCH_INPUT = 24 << 10,
    MOST_DECODERS = 8,
    MOST_QUERIES = 32,
    MOST_PAGES = 4,
    FAREWELL_MS = 2000,
    POLL_US = 1000
};

static void decode_elsewhere(struct task *task)
{
    struct decoding *decoding = CONTAINER_OF(task, struct decoding, task);
    struct server *server = decoding->server;

    decoding->decode(decoding);
    intake_write(server->intake);
    server->decoding--;
}

/* Of the inputs that come at once, the loop keeps the tiny ones, and its share of the rest. */
static bool is_for_the_loop(const struct server *server, uint64_t cost)
{
    return cost <= TINY_INPUT ||
           (cost <= SERVER_SMALL_INPUT && server->decoded_here + cost <= SERVER_SMALL_INPUT);
}

bool server_decode(struct server *server, struct decoding *decoding, uint64_t cost)
{
    decoding->server = server;
    if (is_for_the_loop(server, cost)) {
        server->decoded_here += MAX(cost, 1);
        decoding->decode(decoding);
        return true;
    }
    server->decoding++;
    if (pool_add(cost > SERVER_LARGE_INPUT ? server->large_decoder : server->decoders,
                 &decoding->task, decode_elsewhere))
        return true;
    server->decoding--;
    return false;
}

/* After much input, more is likely to come while the disk syncs, so the loop leaves that. */
static void write_appended(void *data)
{
    struct server *server = data;

    if (server->decoded_here == 0)
        return;
    if (server->decoding > 0 || server->decoded_here > MUCH_INPUT)
        intake_write(server->intake);
    else
        intake_write_and_sync(server->intake);
    server->decoded_here = 0;
}

static void each_listener(struct server *server, void (*visit)(struct listener *listener))
{
    for (int input = 0; input < INPUT_COUNT; input++) {
        if (server->listeners[input])
            visit(server->listeners[input]);
    }
}

static void tick(void *server)
{
    each_listener(server, listener_tick);
}

/* The arguments and results of a call on the loop. */
struct server_call {
    struct server *server;
    enum input_id input;
    struct policy *policy;
    struct listener *listener;
    char *address;
    uint64_t count;
};

static void renew_certificate(struct listener *listener)
{
    struct port *port = &listener->port;
    const struct server *server = port->owner;

    certificate_unref(port->certificate);
    port->certificate =
        port->protocol->tls_names[0] ? certificate_ref(server->policy->certificate) : NULL;
}

static void set_policy(void *data)
{
    const struct server_call *call = data;
    struct server *server = call->server;

    policy_unref(server->policy);
    server->policy = policy_ref(call->policy);
    server->memory.limit = server->policy->max_buffered;
    each_listener(server, renew_certificate);
}

void server_set_policy(struct server *server, struct policy *policy)
{
    loop_call(server->loop, set_policy, &(struct server_call){server, .policy = policy});
}

static void add_listener(void *data)
{
    const struct server_call *call = data;
    struct server *server = call->server;

    server->listeners[call->input] = call->listener;
    server->addresses[call->input] = call->address;
    call->listener->most_connections = server->policy->max_connections;
    renew_certificate(call->listener);
    listener_start(call->listener);
}

void server_listen(struct server *server, enum input_id input, const struct protocol *protocol,
                   int fd, char *address)
{
    struct listener *listener = g_new(struct listener, 1);

    *listener = (struct listener){
        .port = {server->loop, protocol, server, g_strdup(address)},
        .watch.fd = fd,
        .descriptors = server->descriptors,
        .peers = server->listeners,
        .peer_count = INPUT_COUNT,
    };
    loop_call(server->loop, add_listener,
              &(struct server_call){server, input, .listener = listener, .address = address});
}

bool server_listen_tcp(struct server *server, enum input_id input, const struct protocol *protocol,
                       const struct policy *policy, struct address address)
{
    int fd = address_listen(&address);

    if (fd < 0)
        return false;
    g_autofree char *text = address_text(&address);
    server_listen(server, input, protocol, fd,
                  g_strconcat(policy->certificate ? "https://" : "http://", text, NULL));
    return true;
}

static void close_listener(void *data)
{
    const struct server_call *call = data;

    call->server->is_stopping = true;
    if (call->server->listeners[call->input])
        listener_stop(call->server->listeners[call->input]);
}

void server_close(struct server *server, enum input_id input)
{
    loop_call(server->loop, close_listener, &(struct server_call){server, input});
}

static void describe(void *data)
{
    struct server_call *call = data;
    const struct listener *listener = call->server->listeners[call->input];

    call->address = call->server->addresses[call->input];
    call->count = listener ? listener_client_count(listener) : 0;
}

const char *server_describe(struct server *server, enum input_id input, uint64_t *clients)
{
    struct server_call call = {server, input};

    loop_call(server->loop, describe, &call);
    *clients = call.count;
    return call.address;
}

struct server *server_start(struct intake *intake, struct policy *policy, struct quota *descriptors,
                            struct server_hooks hooks, GError **error)
{
    struct server *server = g_new(struct server, 1);

    *server = (struct server){
        .intake = intake,
        .hooks = hooks,
        .decoders = pool_new(MIN(processors_allowed(), MOST_DECODERS)),
        .large_decoder = pool_new(1),
        .queries = pool_new(MOST_QUERIES),
        .pages = pool_new(MOST_PAGES),
        .commands = pool_new(SERVER_MOST_COMMANDS),
        .memory.limit = policy->max_buffered,
        .descriptors = descriptors,
        .policy = policy_ref(policy),
    };
    server->loop = loop_start((struct loop_hooks){write_appended, tick, server}, error);
    if (!server->loop)
        g_clear_pointer(&server, server_stop);
    return server;
}

static void count_busy(void *data)
{
    struct server_call *call = data;
    const struct server *server = call->server;

    call->count = server->requests;
    for (int input = 0; input < INPUT_COUNT; input++)
        call->count +=
            server->listeners[input] ? listener_client_count(server->listeners[input]) : 0;
}

static void wait_until_idle(struct server *server, int64_t deadline_ms)
{
    struct server_call call = {server};

    for (loop_call(server->loop, count_busy, &call); call.count > 0 && clock_ms() < deadline_ms;
         loop_call(server->loop, count_busy, &call))
        g_usleep(POLL_US);
}

static void close_all(void *server)
{
    each_listener(server, listener_close_all);
}

static void free_listener(struct listener *listener)
{
    listener_clear(listener);
    g_free(listener);
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    if (server->loop) {
        wait_until_idle(server, clock_ms() + FAREWELL_MS);
        loop_call(server->loop, close_all, server);
        wait_until_idle(server, CLOCK_NEVER);
    }
    pool_free(server->decoders);
    pool_free(server->large_decoder);
    pool_free(server->queries);
    pool_free(server->pages);
    pool_free(server->commands);
    loop_stop(server->loop);
    each_listener(server, free_listener);
    for (int input = 0; input < INPUT_COUNT; input++)
        g_free(server->addresses[input]);
    policy_unref(server->policy);
    g_free(server);
}
