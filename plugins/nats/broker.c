/* The life of a connection, and the time that a callback may spend on it. */
#include "broker.h"

enum {
    LONGEST_NAME = 64,
    MOST_REPLICAS = 5,
    SMALLEST_STREAM = 1 << 20,
    LONGEST_WAIT_MS = 5000,
};

static bool is_plain_name(const char *name)
{
    size_t len = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");

    return len > 0 && len <= LONGEST_NAME && !name[len];
}

sb_status broker_init(struct broker *broker, const sb_host *host)
{
    int64_t partitions = host->option(host, "partitions").integer;
    sb_value replicas = host->option(host, "replicas");

    *broker = (struct broker){
        .host = host,
        .stream = host->option(host, "stream").text.ptr,
        .servers = g_ptr_array_new_with_free_func((GDestroyNotify)g_uri_unref),
    };
    if (!is_plain_name(broker->stream))
        return host->fail(host, SB_FAIL, "stream: expected 1 to %d letters, digits, _ or -",
                          LONGEST_NAME);
    if (partitions < 1 || partitions > MOST_PARTITIONS)
        return host->fail(host, SB_FAIL, "partitions: expected 1 to %d", MOST_PARTITIONS);
    if (replicas.kind && (replicas.integer < 1 || replicas.integer > MOST_REPLICAS))
        return host->fail(host, SB_FAIL, "replicas: expected 1 to %d", MOST_REPLICAS);
    if (host->option(host, "max_size").integer < SMALLEST_STREAM)
        return host->fail(host, SB_FAIL, "max_size: expected 1MiB or more");
    broker->partitions = (uint32_t)partitions;
    broker->prefix = g_strdup_printf("%s.v1.%u", broker->stream, broker->partitions);
    return connect_read_options(broker);
}

void broker_clear(struct broker *broker)
{
    broker_close(broker);
    g_ptr_array_unref(broker->servers);
    g_free(broker->prefix);
}

void broker_begin(struct broker *broker)
{
    broker->deadline_ms = clock_ms() + broker->host->timeout_ms / 2;
}

/* A request can wait twice, to write and for its answer, so the last one that
 * starts before the deadline still ends before the timeout. */
int64_t broker_wait_ms(const struct broker *broker)
{
    if (clock_ms() >= broker->deadline_ms)
        return 1;
    return CLAMP(broker->host->timeout_ms / 6, 1, LONGEST_WAIT_MS);
}

jsOptions broker_request_options(const struct broker *broker)
{
    return (jsOptions){.Wait = broker_wait_ms(broker)};
}

bool broker_is_open(const struct broker *broker)
{
    return broker->connection && !natsConnection_IsClosed(broker->connection);
}

sb_status broker_open(struct broker *broker)
{
    if (broker_is_open(broker))
        return SB_OK;
    broker_close(broker);
    if (connect_to_any(broker) == SB_OK && stream_prepare(broker) == SB_OK)
        return SB_OK;
    broker_close(broker);
    return SB_RETRY;
}

void broker_close(struct broker *broker)
{
    g_clear_pointer(&broker->js, jsCtx_Destroy);
    g_clear_pointer(&broker->connection, natsConnection_Destroy);
}

sb_status broker_fail(struct broker *broker, natsStatus status, const char *what)
{
    const char *cause = connect_last_error(status);
    const char *refusal = NULL;

    /* A request that the user may not make only times out; the reason comes apart. */
    if (natsConnection_GetLastError(broker->connection, &refusal) == NATS_NOT_PERMITTED)
        cause = refusal;
    else if (status == NATS_NO_RESPONDERS)
        cause = "nothing answers; JetStream is off, or has no leader at the moment";
    broker->host->fail(broker->host, SB_RETRY, "%s: stream %s: cannot %s: %s", broker->server,
                       broker->stream, what, cause);
    broker_close(broker);
    return SB_RETRY;
}
