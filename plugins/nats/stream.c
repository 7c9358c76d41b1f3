/* Creates the stream, and refuses one that would misroute or drop events. */
#include "broker.h"

enum {
    CLUSTER_REPLICAS = 3
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(jsStreamInfo, jsStreamInfo_Destroy)

/* A work queue keeps a message until it is acknowledged, and no longer. */
static natsStatus add(struct broker *broker, const char *subjects, int64_t replicas,
                      jsStreamInfo **info, jsErrCode *code)
{
    jsOptions options = broker_request_options(broker);
    jsStreamConfig config;

    jsStreamConfig_Init(&config);
    config.Name = broker->stream;
    config.Subjects = &subjects;
    config.SubjectsLen = 1;
    config.Retention = js_WorkQueuePolicy;
    config.Discard = js_DiscardNew;
    config.Storage = js_FileStorage;
    config.MaxBytes = broker->host->option(broker->host, "max_size").integer;
    config.Replicas = replicas;
    return js_AddStream(info, broker->js, &config, &options, code);
}

static natsStatus create(struct broker *broker, const char *subjects, jsStreamInfo **info)
{
    sb_value replicas = broker->host->option(broker->host, "replicas");
    jsErrCode code = 0;
    natsStatus status =
        add(broker, subjects, replicas.kind ? replicas.integer : CLUSTER_REPLICAS, info, &code);

    if (!replicas.kind && code == JSStreamReplicasNotSupportedErr)
        return add(broker, subjects, 1, info, &code);
    return status;
}

static sb_status check_config(const struct broker *broker, const jsStreamConfig *config,
                              const char *subjects)
{
    const sb_host *host = broker->host;
    const char *found = config->SubjectsLen > 0 ? config->Subjects[0] : "none";

    if (config->SubjectsLen != 1 || !g_str_equal(found, subjects))
        return host->fail(host, SB_RETRY,
                          "stream %s has the subjects %s, expected only %s, for format v1 and "
                          "partitions = %u; give every host the same partitions",
                          broker->stream, found, subjects, broker->partitions);
    if (config->Discard != js_DiscardNew || config->Retention == js_InterestPolicy)
        return host->fail(host, SB_RETRY,
                          "stream %s would drop unread events; expected discard new, and retention "
                          "workqueue or limits",
                          broker->stream);
    return SB_OK;
}

static size_t message_limit(const struct broker *broker, const jsStreamConfig *config)
{
    int64_t limit = MIN(natsConnection_GetMaxPayload(broker->connection), LARGEST_MESSAGE);

    if (config->MaxMsgSize > 0)
        limit = MIN(limit, config->MaxMsgSize);
    /* A message that not even the empty stream has room for would be retried for ever. */
    if (config->MaxBytes > 0)
        limit = MIN(limit, config->MaxBytes / 2);
    return (size_t)limit;
}

sb_status stream_prepare(struct broker *broker)
{
    g_autofree char *subjects = g_strconcat(broker->prefix, ".*", NULL);
    g_autoptr(jsStreamInfo) info = NULL;
    jsOptions options = broker_request_options(broker);
    natsStatus status = js_GetStreamInfo(&info, broker->js, broker->stream, &options, NULL);

    if (status == NATS_NOT_FOUND) {
        if ((status = create(broker, subjects, &info)) != NATS_OK)
            return broker_fail(broker, status, "create it");
        broker->host->log(broker->host, "created the stream %s, with replicas = %d", broker->stream,
                          (int)info->Config->Replicas);
    }
    if (status != NATS_OK)
        return broker_fail(broker, status, "look it up");
    broker->message_limit = message_limit(broker, info->Config);
    return check_config(broker, info->Config, subjects);
}
