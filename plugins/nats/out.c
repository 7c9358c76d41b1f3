/* Forwards events to a JetStream stream, at least once. Each carries an id, by which the
 * host that takes it drops a second copy. */
#include "common/amendment.h"
#include "outbox.h"

#include <inttypes.h>

// clang-format off
static const sb_option options[] = {
    BROKER_OPTIONS,
    {"on", SB_OPT_TYPES, .help = "The types to forward; by default, all."},
    {"partition_by", SB_OPT_TEXT, .help = "The field whose value picks the partition; by default agent_id."},
    {"origin", SB_OPT_TEXT, .help = "Under run, what the ids that it makes start with; by default the machine's name."},
    {0},
};
// clang-format on

struct sender {
    struct broker broker;
    const sb_field *partition_by; /* NULL if the forwarded types have no agent_id. */
    const sb_field *via;          /* NULL where there can be no loop. */
    GString *id_prefix;
    struct outbox outboxes[MOST_PARTITIONS];
};

/* 32-bit FNV-1a. Hosts of every version have to agree on it, so it never changes. */
static uint32_t fixed_hash(sb_str text)
{
    uint32_t hash = 2166136261U;

    for (size_t i = 0; i < text.len; i++)
        hash = (hash ^ (unsigned char)text.ptr[i]) * 16777619U;
    return hash;
}

static uint32_t partition_of(const struct sender *sender, const sb_event *event)
{
    const sb_host *host = sender->broker.host;
    sb_value value =
        sender->partition_by ? host->get(host, sender->partition_by, event) : (sb_value){0};
    char digits[SB_FORMAT_MAX];

    if (value.kind == SB_VALUE_NUMBER)
        value.text = sb_str_of(g_ascii_formatd(digits, sizeof digits, "%.17g", value.number));
    else if (value.kind != SB_VALUE_NULL && value.kind != SB_VALUE_TEXT &&
             value.kind != SB_VALUE_JSON)
        value.text =
            (sb_str){digits, (size_t)g_snprintf(digits, sizeof digits, "%" PRId64, value.integer)};
    return fixed_hash(value.text) % sender->broker.partitions;
}

static bool came_from_stream(const struct sender *sender, const sb_event *event)
{
    const sb_host *host = sender->broker.host;

    return sender->via && event->extra.ptr && host->get(host, sender->via, event).kind;
}

static sb_status send_to(struct sender *sender, uint32_t partition, const sb_event *event)
{
    const sb_host *host = sender->broker.host;
    struct outbox *outbox = &sender->outboxes[partition];
    sb_str json = host->json(host, event, 0);

    if (outbox->text->len + json.len > USUAL_MESSAGE) {
        broker_begin(&sender->broker);
        if (outbox_send(outbox, &sender->broker) != SB_OK)
            return SB_RETRY;
    }
    outbox_add(outbox, event, json, sb_text_view(sender->id_prefix));
    return SB_OK;
}

/* One that moves an event to another partition goes in halves: the host that has the
 * event gives it up, and the other takes it. A retry repeats a half, which does no harm. */
static sb_status send_amendment(struct sender *sender, const sb_amendment *amendment)
{
    uint32_t to = partition_of(sender, amended_event(amendment));
    uint32_t from = amendment->was ? partition_of(sender, amendment->was) : to;
    sb_amendment leaving = *amendment;
    sb_amendment arriving = *amendment;

    if (from == to)
        return send_to(sender, to, &amendment->base);
    leaving.now = NULL;
    arriving.was = NULL;
    if (send_to(sender, from, &leaving.base) != SB_OK)
        return SB_RETRY;
    return send_to(sender, to, &arriving.base);
}

static sb_status forward(const sb_host *host, const sb_event *event, void *user)
{
    struct sender *sender = user;
    const char *stream = sender->broker.stream;
    const sb_amendment *amendment = event->kind == SB_KIND_AMENDMENT ? (const void *)event : NULL;

    if (came_from_stream(sender, amendment ? amended_event(amendment) : event))
        return host->fail(host, SB_FAIL,
                          "it came from a stream named %s, and would go round in a loop; use "
                          "another stream, or when = extra." VIA_PREFIX "%s == null",
                          stream, stream);
    if (amendment)
        return send_amendment(sender, amendment);
    return send_to(sender, partition_of(sender, event), event);
}

/* One partition that the broker refuses holds back the commit, and so all of them. */
static sb_status flush(const sb_host *host, void *user)
{
    struct sender *sender = user;

    broker_begin(&sender->broker);
    for (uint32_t i = 0; i < sender->broker.partitions; i++) {
        if (outbox_send(&sender->outboxes[i], &sender->broker) != SB_OK)
            return SB_RETRY;
    }
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    const char *field = host->option(host, "partition_by").text.ptr;
    struct broker broker;
    sb_status status = broker_init(&broker, host);

    broker_clear(&broker);
    return status == SB_OK && (!field || host->field(host, field)) ? SB_OK : SB_FAIL;
}

/* The daemon's keys are its own, and outlast a change of the machine's name. Those of `run`
 * come from the file's content, which another machine's file may share. */
static GString *new_id_prefix(const sb_host *host)
{
    const char *origin = host->option(host, "origin").text.ptr;
    GString *prefix = g_string_new(NULL);

    if (!host->durable) {
        sb_text_escape(prefix, sb_str_of(origin ? origin : g_get_host_name()), SB_ESCAPE_JSON);
        sb_text_puts(prefix, ":");
    }
    return prefix;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct sender *sender = user;

    for (uint32_t i = 0; i < sender->broker.partitions; i++)
        outbox_clear(&sender->outboxes[i]);
    broker_clear(&sender->broker);
    g_string_free(sender->id_prefix, true);
    g_free(sender);
    return SB_OK;
}

/* It connects with the first event, so a broker that is down does not stop the start. */
static sb_status init(const sb_host *host, void **user)
{
    struct sender *sender = *user = g_new0(struct sender, 1);
    const char *given = host->option(host, "partition_by").text.ptr;
    const char *field = given ? given : "agent_id";
    sb_status status = broker_init(&sender->broker, host);
    g_autofree char *via = g_strconcat("extra." VIA_PREFIX, sender->broker.stream, NULL);

    sender->id_prefix = new_id_prefix(host);
    for (uint32_t i = 0; i < sender->broker.partitions; i++)
        outbox_init(&sender->outboxes[i], &sender->broker, i, field);
    if (status != SB_OK) {
        fini(host, sender, 0);
        return status;
    }
    sender->partition_by = host->field(host, field);
    sender->via = host->durable ? host->field(host, via) : NULL;
    return on_listed_and_amendments(host, forward, sender);
}

SB_PLUGIN(.name = "nats-out", .help = "Forwards events to other hosts through NATS JetStream.",
          .options = options, .check = check, .init = init, .flush = flush, .fini = fini);
