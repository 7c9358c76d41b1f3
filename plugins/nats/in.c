/* Takes events from a JetStream stream into the journal, and acknowledges a message only
 * once they are synced. While the host has no room, it asks the broker for nothing. */
#include "puller.h"

#include "common/json_writer.h"

enum {
    TICK_MS = 50,
    LONGEST_BURST_MS = 500,
    BYTES_PER_SYNC = 1 << 20,
    RATE_SLACK_MS = 2 * TICK_MS, /* How much unused rate is kept for later. */
    REMINDER_MS = 1000,
};

// clang-format off
static const sb_option options[] = {
    BROKER_OPTIONS,
    {"consume", SB_OPT_TEXT, .help = "This host's partitions, counted from 0, such as 0-3, 6; by default all."},
    {"max_rate", SB_OPT_INT, .help = "The most events to take in a second; by default no limit."},
    {0},
};
// clang-format on

struct receiver {
    struct puller puller;
    char *ending; /* Takes the place of each event's closing brace. */
    GString *event;
    GQueue waiting; /* Messages that have come and are not yet wholly emitted. */
    size_t emitted; /* The bytes of the first that are. */
    int64_t reminded_ms;
    GPtrArray *taken; /* Messages that were emitted and are not yet acknowledged. */
    int64_t max_rate;
    int64_t paid_until_ns; /* When the rate allows the next event. */
    size_t bad_lines;      /* In this tick. */
    /* The first two values of `partition_by` that edges have sent with, if that matters here. */
    char *partition_by[2];
    bool has_reported_partition_by;
};

static bool emit_line(struct receiver *receiver, sb_str line)
{
    const sb_host *host = receiver->puller.broker.host;

    while (line.len > 0 && g_ascii_isspace(line.ptr[line.len - 1]))
        line.len--;
    if (line.len == 0)
        return true;
    bool is_closed = line.ptr[line.len - 1] == '}';
    sb_text_add(g_string_truncate(receiver->event, 0), line.ptr, line.len - is_closed);
    sb_text_puts(receiver->event, is_closed ? receiver->ending : "");
    return host->emit_json(host, receiver->event->str, receiver->event->len) == SB_OK;
}

/* Takes one event out of what `max_rate` allows. False if nothing is left. */
static bool pay_for_event(struct receiver *receiver)
{
    if (!receiver->max_rate)
        return true;
    int64_t now_ns = clock_us() * 1000;
    int64_t earliest_ns = now_ns - (int64_t)RATE_SLACK_MS * NS_PER_MS;

    if (receiver->paid_until_ns > now_ns)
        return false;
    receiver->paid_until_ns =
        MAX(receiver->paid_until_ns, earliest_ns) + NS_PER_SECOND / receiver->max_rate;
    return true;
}

/* Emits the next line of the first waiting message, and returns its size. */
static size_t emit_next_line(struct receiver *receiver)
{
    const natsMsg *message = g_queue_peek_head(&receiver->waiting);
    size_t left = (size_t)natsMsg_GetDataLength(message) - receiver->emitted;
    sb_str line = {0};

    if (left > 0) {
        line.ptr = natsMsg_GetData(message) + receiver->emitted;
        const char *newline = memchr(line.ptr, '\n', left);
        line.len = newline ? (size_t)(newline - line.ptr) + 1 : left;
    }
    if (!emit_line(receiver, line))
        receiver->bad_lines++;
    receiver->emitted += line.len;
    if (line.len == left) {
        g_ptr_array_add(receiver->taken, g_queue_pop_head(&receiver->waiting));
        receiver->emitted = 0;
    }
    return line.len;
}

static bool takes_all_partitions(const struct puller *puller)
{
    for (uint32_t i = 0; i < puller->broker.partitions; i++) {
        if (!puller->pulls[i].is_ours)
            return false;
    }
    return true;
}

static void note_partition_by(struct receiver *receiver, const char *field)
{
    char **seen = receiver->partition_by;

    if (!field || seen[1] || takes_all_partitions(&receiver->puller))
        return;
    if (!seen[0])
        seen[0] = g_strdup(field);
    else if (!g_str_equal(seen[0], field))
        seen[1] = g_strdup(field);
}

/* Fails once. The events are still taken, since each is right in itself. */
static sb_status check_partition_by(const sb_host *host, struct receiver *receiver)
{
    if (!receiver->partition_by[1] || receiver->has_reported_partition_by)
        return SB_OK;
    receiver->has_reported_partition_by = true;
    return host->fail(host, SB_FAIL,
                      "stream %s has events that were sent with partition_by = %.64s and with "
                      "partition_by = %.64s, so runs and budgets may be split between central "
                      "hosts; give every edge the same partition_by",
                      receiver->puller.broker.stream, receiver->partition_by[0],
                      receiver->partition_by[1]);
}

static sb_status collect_arrivals(struct receiver *receiver, int64_t wait_ms)
{
    for (;;) {
        natsMsg *message;

        if (puller_next(&receiver->puller, receiver->waiting.length ? 0 : wait_ms, &message) !=
            SB_OK)
            return SB_RETRY;
        if (!message)
            return SB_OK;
        note_partition_by(receiver, puller_partition_by(message));
        g_queue_push_tail(&receiver->waiting, message);
    }
}

/* Emits what has come, up to one sync's worth, and counts it in `*bytes`. */
static sb_status emit_arrivals(struct receiver *receiver, int64_t wait_ms, size_t *bytes)
{
    *bytes = 0;
    if (collect_arrivals(receiver, wait_ms) != SB_OK)
        return SB_RETRY;
    while (receiver->waiting.length && *bytes < BYTES_PER_SYNC && pay_for_event(receiver))
        *bytes += emit_next_line(receiver);
    /* The next messages travel while these are synced. */
    return receiver->waiting.length ? SB_OK : puller_ask(&receiver->puller);
}

/* False if the host has no room yet. It keeps the events, and a later sync takes them. */
static bool sync_and_acknowledge(struct receiver *receiver)
{
    const sb_host *host = receiver->puller.broker.host;

    if (host->sync(host) != SB_OK)
        return false;
    for (guint i = 0; i < receiver->taken->len; i++)
        puller_acknowledge(&receiver->puller, receiver->taken->pdata[i]);
    g_ptr_array_set_size(receiver->taken, 0);
    return true;
}

static void remind_broker(struct receiver *receiver)
{
    if (clock_ms() - receiver->reminded_ms < REMINDER_MS)
        return;
    receiver->reminded_ms = clock_ms();
    for (GList *link = receiver->waiting.head; link; link = link->next)
        puller_keep(&receiver->puller, link->data);
}

/* After a round of `bytes`. Messages that wait behind a short round are held back by `max_rate`. */
static bool has_more_to_take(const struct receiver *receiver, size_t bytes)
{
    if (receiver->waiting.length)
        return bytes >= BYTES_PER_SYNC;
    return bytes > 0 && puller_has_backlog(&receiver->puller);
}

/* Goes on while the stream has a backlog and the host has room, for a bounded time. */
static sb_status take_burst(struct receiver *receiver)
{
    struct broker *broker = &receiver->puller.broker;
    int64_t end_ms = MIN(clock_ms() + LONGEST_BURST_MS, broker->deadline_ms);
    size_t bytes = 0;

    remind_broker(receiver);
    if (!sync_and_acknowledge(receiver))
        return SB_OK;
    do {
        sb_status status = emit_arrivals(receiver, bytes ? TICK_MS : 0, &bytes);

        if (!sync_and_acknowledge(receiver) || status != SB_OK)
            return status;
    } while (has_more_to_take(receiver, bytes) && clock_ms() < end_ms && broker_is_open(broker));
    return SB_OK;
}

/* What was not acknowledged comes again. */
static void disconnect(struct receiver *receiver)
{
    g_queue_clear_full(&receiver->waiting, (GDestroyNotify)natsMsg_Destroy);
    g_ptr_array_set_size(receiver->taken, 0);
    receiver->emitted = 0;
    puller_close(&receiver->puller);
}

static sb_status tick(const sb_host *host, void *user)
{
    struct receiver *receiver = user;

    receiver->bad_lines = 0;
    broker_begin(&receiver->puller.broker);
    bool was_open = broker_is_open(&receiver->puller.broker);
    if (!was_open)
        disconnect(receiver);
    sb_status status = puller_open(&receiver->puller);
    if (status == SB_OK)
        status = was_open ? take_burst(receiver) : puller_ask(&receiver->puller);
    if (receiver->bad_lines)
        host->log(host, "dropped %zu lines of stream %s that are not events", receiver->bad_lines,
                  receiver->puller.broker.stream);
    if (status != SB_OK) {
        disconnect(receiver);
        return SB_RETRY;
    }
    if (receiver->bad_lines)
        return SB_FAIL; /* With the cause that emit_json gave. */
    return check_partition_by(host, receiver);
}

static bool read_range(char *text, uint32_t partitions, guint64 *first, guint64 *last)
{
    char *dash = strchr(text, '-');

    if (dash)
        *dash = '\0';
    return g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, partitions - 1, first, NULL) &&
           g_ascii_string_to_unsigned(dash ? g_strstrip(dash + 1) : text, 10, *first,
                                      partitions - 1, last, NULL);
}

static sb_status read_options(const sb_host *host, struct puller *puller)
{
    if (broker_init(&puller->broker, host) != SB_OK)
        return SB_FAIL;
    uint32_t partitions = puller->broker.partitions;
    const char *given = host->option(host, "consume").text.ptr;
    g_autofree char *all = g_strdup_printf("0-%u", partitions - 1);
    g_auto(GStrv) ranges = g_strsplit(given ? given : all, ",", -1);
    guint64 first, last;

    for (char **range = ranges; *range || range == ranges; range++) {
        if (!*range || !read_range(*range, partitions, &first, &last))
            return host->fail(host, SB_FAIL,
                              "consume: expected numbers or ranges within %s, with commas between",
                              all);
        while (first <= last)
            puller->pulls[first++].is_ours = true;
    }
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    g_autofree struct puller *puller = g_new0(struct puller, 1);
    sb_status status = read_options(host, puller);

    broker_clear(&puller->broker);
    return status;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct receiver *receiver = user;

    disconnect(receiver);
    broker_clear(&receiver->puller.broker);
    g_ptr_array_unref(receiver->taken);
    g_string_free(receiver->event, true);
    g_free(receiver->ending);
    g_free(receiver->partition_by[0]);
    g_free(receiver->partition_by[1]);
    g_free(receiver);
    return SB_OK;
}

static char *make_ending(const char *stream)
{
    g_autofree char *key = g_strconcat(VIA_PREFIX, stream, NULL);
    struct json_writer json = {g_string_new(NULL), .needs_comma = true};

    json_put_key(&json, sb_str_of(key));
    json_put_bool(&json, NULL, true);
    json_end_object(&json);
    return g_string_free(json.out, false);
}

static sb_status init(const sb_host *host, void **user)
{
    struct receiver *receiver = *user = g_new0(struct receiver, 1);

    receiver->ending = make_ending(host->option(host, "stream").text.ptr);
    receiver->event = g_string_new(NULL);
    receiver->taken = g_ptr_array_new_with_free_func((GDestroyNotify)natsMsg_Destroy);
    receiver->max_rate = host->option(host, "max_rate").integer;
    if (read_options(host, &receiver->puller) != SB_OK) {
        fini(host, receiver, 0);
        return SB_FAIL;
    }
    if (host->durable)
        return host->every(host, TICK_MS, tick, receiver);
    host->log(host, "reads nothing under `signalbus run`, which has no journal to keep events in");
    return SB_OK;
}

SB_PLUGIN(.name = "nats-in", .help = "Takes the events that other hosts sent to NATS JetStream.",
          .options = options, .check = check, .init = init, .fini = fini);
