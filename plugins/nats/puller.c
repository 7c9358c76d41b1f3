#include "puller.h"

#include "common/json_writer.h"

#include <stdlib.h>

enum {
    ACK_WAIT_MS = 5000,
    REDELIVERY_SLACK_MS = 500,
    REQUEST_LIFE_MS = 5000,
    REQUEST_GRACE_MS = 3000,
    REQUEST_MESSAGES = 500,
    REQUEST_BYTES = 2 * USUAL_MESSAGE + (4 << 10),
    RECOVERY_BYTES = 8 * REQUEST_BYTES,
    LARGEST_REQUEST = 128 << 20, /* Twice the most that a broker allows in a message. */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(jsConsumerInfo, jsConsumerInfo_Destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(jsMsgMetaData, jsMsgMetaData_Destroy)

static natsStatus find_or_add_consumer(struct broker *broker, uint32_t partition,
                                       jsConsumerInfo **info)
{
    g_autofree char *name = g_strdup_printf("partition-%u", partition);
    g_autofree char *subject = g_strdup_printf("%s.%u", broker->prefix, partition);
    jsOptions options = broker_request_options(broker);
    natsStatus status = js_GetConsumerInfo(info, broker->js, broker->stream, name, &options, NULL);
    jsConsumerConfig config;

    if (status != NATS_NOT_FOUND)
        return status;
    jsConsumerConfig_Init(&config);
    config.Durable = name;
    config.FilterSubject = subject;
    config.DeliverPolicy = js_DeliverAll;
    config.AckPolicy = js_AckExplicit;
    config.AckWait = (int64_t)ACK_WAIT_MS * NS_PER_MS;
    config.MaxAckPending = 4 * REQUEST_MESSAGES;
    config.MaxWaiting = 1; /* A second host on the partition gets an error. */
    options = broker_request_options(broker);
    return js_AddConsumer(info, broker->js, broker->stream, &config, &options, NULL);
}

/* Messages that went out and were not acknowledged come again only after the consumer's
 * wait. Asking no sooner, and for all of them at once, keeps them ahead of newer ones. */
static natsStatus bind_consumer(struct puller *puller, uint32_t partition)
{
    struct pull *pull = &puller->pulls[partition];
    g_autoptr(jsConsumerInfo) info = NULL;
    natsStatus status = find_or_add_consumer(&puller->broker, partition, &info);

    *pull = (struct pull){.is_ours = true, .size = REQUEST_BYTES};
    if (status == NATS_OK && info->NumAckPending > 0) {
        pull->due_ms = clock_ms() + info->Config->AckWait / NS_PER_MS + REDELIVERY_SLACK_MS;
        pull->size = RECOVERY_BYTES;
    }
    return status;
}

static natsStatus subscribe(struct puller *puller)
{
    natsStatus status = natsInbox_Create(&puller->inbox);

    if (status != NATS_OK)
        return status;
    g_autofree char *subjects = g_strconcat(puller->inbox, ".*", NULL);
    status = natsConnection_SubscribeSync(&puller->answers, puller->broker.connection, subjects);
    /* The requests bound what is pending, and libnats would drop what passes its limits. */
    return status == NATS_OK ? natsSubscription_SetPendingLimits(puller->answers, -1, -1) : status;
}

void puller_close(struct puller *puller)
{
    broker_close(&puller->broker);
    g_clear_pointer(&puller->answers, natsSubscription_Destroy);
    g_clear_pointer(&puller->inbox, natsInbox_Destroy);
}

sb_status puller_open(struct puller *puller)
{
    struct broker *broker = &puller->broker;
    natsStatus status = NATS_OK;

    if (broker_is_open(broker))
        return SB_OK;
    puller_close(puller);
    if (broker_open(broker) != SB_OK)
        return SB_RETRY;
    for (uint32_t i = 0; i < broker->partitions && status == NATS_OK; i++) {
        if (puller->pulls[i].is_ours)
            status = bind_consumer(puller, i);
    }
    if (status == NATS_OK)
        status = subscribe(puller);
    return status == NATS_OK ? SB_OK : broker_fail(broker, status, "bind to its consumers");
}

static natsStatus send_request(struct puller *puller, uint32_t partition)
{
    struct pull *pull = &puller->pulls[partition];
    g_autofree char *subject = g_strdup_printf("$JS.API.CONSUMER.MSG.NEXT.%s.partition-%u",
                                               puller->broker.stream, partition);
    g_autofree char *reply = g_strdup_printf("%s.%u", puller->inbox, partition);
    g_autoptr(GString) body = g_string_new(NULL);
    struct json_writer json = {body};

    json_begin_object(&json, NULL);
    json_put_int(&json, "batch", REQUEST_MESSAGES);
    json_put_int(&json, "max_bytes", pull->size);
    json_put_int(&json, "expires", (int64_t)REQUEST_LIFE_MS * NS_PER_MS);
    json_end_object(&json);
    pull->is_waiting = true;
    pull->due_ms = clock_ms() + REQUEST_LIFE_MS + REQUEST_GRACE_MS;
    pull->bytes = pull->messages = 0;
    return natsConnection_PublishRequestString(puller->broker.connection, subject, reply,
                                               body->str);
}

sb_status puller_ask(struct puller *puller)
{
    int64_t now = clock_ms();

    for (uint32_t i = 0; i < puller->broker.partitions; i++) {
        const struct pull *pull = &puller->pulls[i];
        natsStatus status = NATS_OK;

        if (pull->is_ours && !pull->is_waiting && now >= pull->due_ms)
            status = send_request(puller, i);
        if (status != NATS_OK)
            return broker_fail(&puller->broker, status, "ask for events");
    }
    return SB_OK;
}

static void end_request(struct pull *pull, int64_t next_size)
{
    *pull = (struct pull){
        .is_ours = pull->is_ours, .size = next_size, .has_backlog = pull->has_backlog};
}

const char *puller_partition_by(natsMsg *message)
{
    const char *field = NULL;

    return natsMsgHeader_Get(message, PARTITION_HEADER, &field) == NATS_OK ? field : NULL;
}

/* The broker says nothing when a request is used up exactly, so this counts as it does. */
static void count_message(struct pull *pull, natsMsg *message)
{
    pull->bytes +=
        (int64_t)(strlen(natsMsg_GetSubject(message)) + strlen(natsMsg_GetReply(message))) +
        natsMsg_GetDataLength(message);
    pull->bytes += (int64_t)partition_header_size(puller_partition_by(message));
    if (++pull->messages == REQUEST_MESSAGES || pull->bytes == pull->size)
        end_request(pull, REQUEST_BYTES);
}

static void note_backlog(struct pull *pull, natsMsg *message)
{
    g_autoptr(jsMsgMetaData) about = NULL;

    pull->has_backlog = natsMsg_GetMetaData(&about, message) == NATS_OK && about->NumPending > 0;
}

bool puller_has_backlog(const struct puller *puller)
{
    for (uint32_t i = 0; i < puller->broker.partitions; i++) {
        if (puller->pulls[i].has_backlog)
            return true;
    }
    return false;
}

static sb_status heed_status(struct puller *puller, uint32_t partition, natsMsg *message)
{
    struct broker *broker = &puller->broker;
    struct pull *pull = &puller->pulls[partition];
    const char *code = "";
    const char *words = "";

    natsMsgHeader_Get(message, "Status", &code);
    natsMsgHeader_Get(message, "Description", &words);
    words = words ? words : "";
    bool is_full = strstr(words, "Exceeds MaxBytes");
    if (is_full || g_strcmp0(code, "408") == 0) {
        bool too_small = is_full && pull->messages == 0;

        end_request(pull, too_small ? MIN(4 * pull->size, LARGEST_REQUEST) : REQUEST_BYTES);
        return SB_OK;
    }
    broker->host->fail(broker->host, SB_RETRY, "%s: stream %s: partition %u: %s", broker->server,
                       broker->stream, partition,
                       strstr(words, "MaxWaiting")
                           ? "another host reads it too; give each its own in `consume`"
                           : words);
    broker_close(broker);
    return SB_RETRY;
}

/* A request dies in silence with the node that held it. */
static sb_status check_for_silence(struct puller *puller)
{
    int64_t now = clock_ms();

    for (uint32_t i = 0; i < puller->broker.partitions; i++) {
        if (puller->pulls[i].is_waiting && now > puller->pulls[i].due_ms)
            return broker_fail(&puller->broker, NATS_TIMEOUT, "get events");
    }
    return SB_OK;
}

/* The subjects of messages and of our inbox both end with it. */
static uint32_t partition_of(const natsMsg *message)
{
    const char *dot = strrchr(natsMsg_GetSubject(message), '.');

    return dot ? (uint32_t)(strtoul(dot + 1, NULL, 10) % MOST_PARTITIONS) : 0;
}

sb_status puller_next(struct puller *puller, int64_t wait_ms, natsMsg **message)
{
    for (;; wait_ms = 0) {
        natsMsg *next = *message = NULL;
        natsStatus status = natsSubscription_NextMsg(&next, puller->answers, wait_ms);

        if (status == NATS_TIMEOUT)
            return check_for_silence(puller);
        if (status != NATS_OK)
            return broker_fail(&puller->broker, status, "get events");
        if (natsMsg_GetReply(next)) {
            struct pull *pull = &puller->pulls[partition_of(next)];

            count_message(pull, next);
            note_backlog(pull, next);
            *message = next;
            return SB_OK;
        }
        sb_status heeded = heed_status(puller, partition_of(next), next);
        natsMsg_Destroy(next);
        if (heeded != SB_OK)
            return heeded;
    }
}

static void reply_to(struct puller *puller, const natsMsg *message, const char *word)
{
    if (broker_is_open(&puller->broker) &&
        natsConnection_PublishString(puller->broker.connection, natsMsg_GetReply(message), word) !=
            NATS_OK)
        broker_close(&puller->broker);
}

void puller_acknowledge(struct puller *puller, const natsMsg *message)
{
    reply_to(puller, message, "+ACK");
}

void puller_keep(struct puller *puller, const natsMsg *message)
{
    reply_to(puller, message, "+WPI");
}
