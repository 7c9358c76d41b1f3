#include "outbox.h"

#include "common/json_writer.h"

struct line {
    sb_key key;
    size_t len;
};

/* A number of lines from the front of an outbox. */
struct front {
    guint count;
    size_t len;
};

void outbox_init(struct outbox *outbox, const struct broker *broker, uint32_t partition,
                 const char *partition_by)
{
    *outbox = (struct outbox){g_strdup_printf("%s.%u", broker->prefix, partition), partition_by,
                              g_string_new(NULL), g_array_new(false, false, sizeof(struct line))};
}

void outbox_clear(struct outbox *outbox)
{
    g_free(outbox->subject);
    g_string_free(outbox->text, true);
    g_array_unref(outbox->lines);
}

static void put_id(struct json_writer *writer, sb_str prefix, sb_key key)
{
    g_autoptr(GString) id = g_string_new_len(prefix.ptr, (gssize)prefix.len);

    sb_text_end(id, sb_format_key(sb_text_reserve(id, SB_FORMAT_MAX), key));
    json_put_text(writer, "id", sb_text_view(id));
}

void outbox_add(struct outbox *outbox, const sb_event *event, sb_str json, sb_str id_prefix)
{
    GString *text = outbox->text;
    size_t start = text->len;
    struct json_writer writer = {text};

    json_begin_object(&writer, NULL);
    json_put_members(&writer, json);
    /* It comes last so that it replaces an empty id. */
    if (event->id.len == 0)
        put_id(&writer, id_prefix, event->key);
    json_end_object(&writer);
    json_end_line(&writer);
    struct line line = {event->key, text->len - start};
    g_array_append_val(outbox->lines, line);
}

/* As many lines as fit in `limit`, but at least one. */
static struct front measure_front(const struct outbox *outbox, size_t limit)
{
    const struct line *lines = (const struct line *)outbox->lines->data;
    struct front front = {1, lines[0].len};

    while (front.count < outbox->lines->len && front.len + lines[front.count].len <= limit)
        front.len += lines[front.count++].len;
    return front;
}

static void fail_first(const struct outbox *outbox, const struct broker *broker)
{
    const struct line *line = (const struct line *)outbox->lines->data;
    const sb_host *host = broker->host;

    host->settle(host, line->key,
                 host->fail(host, SB_FAIL,
                            "the event has %zu bytes, and the broker takes %zu in a message; raise "
                            "its max_payload or the stream's limits, then replay",
                            line->len + partition_header_size(outbox->partition_by),
                            broker->message_limit));
}

static sb_status publish(const struct outbox *outbox, struct broker *broker, size_t len)
{
    jsPubOptions options = {.MaxWait = broker_wait_ms(broker)};
    natsMsg *message = NULL;
    natsStatus status =
        natsMsg_Create(&message, outbox->subject, NULL, outbox->text->str, (int)len);

    if (status == NATS_OK)
        status = natsMsgHeader_Set(message, PARTITION_HEADER, outbox->partition_by);
    if (status == NATS_OK)
        status = js_PublishMsg(NULL, broker->js, message, &options, NULL);
    natsMsg_Destroy(message);
    if (status != NATS_OK)
        return broker_fail(broker, status, "store events");
    /* On a slow link, a flush that makes progress may take longer than one timeout. */
    broker->host->settle(broker->host, g_array_index(outbox->lines, struct line, 0).key, SB_OK);
    broker_begin(broker);
    return SB_OK;
}

sb_status outbox_send(struct outbox *outbox, struct broker *broker)
{
    while (outbox->lines->len > 0) {
        if (broker_open(broker) != SB_OK)
            return SB_RETRY;
        size_t header_size = partition_header_size(outbox->partition_by);
        size_t room = broker->message_limit - MIN(header_size, broker->message_limit);
        struct front front = measure_front(outbox, room);

        if (front.len > room)
            fail_first(outbox, broker);
        else if (publish(outbox, broker, front.len) != SB_OK)
            return SB_RETRY;
        g_string_erase(outbox->text, 0, (gssize)front.len);
        g_array_remove_range(outbox->lines, 0, front.count);
    }
    return SB_OK;
}
