/* Sends model calls, tool calls and runs on as spans.
 *
 * A backend cannot take a span back. So one whose event may still be amended waits in the spool,
 * which is the saved state, and an amendment replaces it there. Only what is learned after it has
 * gone follows as a correction.
 */
#include "common/amendment.h"
#include "common/clock.h"
#include "exporter.h"
#include "http/http.h"
#include "span.h"

enum {
    TICK_MS = 200,
    LONGEST_STEP_MS = 1000,
    LONGEST_FAREWELL_MS = 5000, /* Under the host's default stop_timeout. */
    LARGEST_MEMORY = 1 << 30,
};

// clang-format off
static const sb_option options[] = {
    {"url", SB_OPT_TEXT, SB_OPT_REQUIRED | SB_OPT_SECRET, .help = "An OTLP/HTTP receiver. Without a path, /v1/traces is added."},
    HTTP_OPTIONS,
    {"compression", SB_OPT_CHOICE, .fallback = "gzip", .choices = "gzip|none", .help = "How requests are compressed."},
    {"batch", SB_OPT_INT, .fallback = "512", .help = "The most spans in one request."},
    {"hold", SB_OPT_DURATION, .fallback = "10s", .help = "How long a span waits for a further report of its call."},
    {"run_wait", SB_OPT_DURATION, .fallback = "10m", .help = "How much longer it waits for its run."},
    {"memory", SB_OPT_SIZE, .fallback = "32MiB", .help = "The room for spans that wait. Past it, the oldest go early."},
    {0},
};
// clang-format on

struct sender {
    struct spool spool;
    struct span_writer writer;
    struct exporter *exporter;
    size_t memory;
    uint64_t first_new_seq; /* An earlier worker may have sent the events before it. */
    int64_t flushed_ms;
};

static struct spooled *add_text(struct sender *sender, struct span_head head, sb_str service,
                                struct span_text text)
{
    head.service_len = (uint32_t)service.len;
    head.text_len = (uint32_t)text.all.len;
    head.span_len = (uint32_t)text.span_len;
    head.event_len = (uint32_t)text.event_len;
    return spool_add(&sender->spool, head, service.ptr, text.all.ptr);
}

static void add_span(struct sender *sender, const sb_event *event, const sb_event *source,
                     int64_t revision)
{
    struct span_ids ids = ids_of_event(event);
    struct span_text text = span_write(&sender->writer, event, source, &ids);
    struct span_head head = {
        .key = event->key,
        .seq = source->seq,
        .trace = ids.own.trace.high ^ ids.own.trace.low,
        .revision = revision,
        .may_change = event->id.len > 0,
        .awaits_run = ids_awaits_run(event),
    };
    struct spooled *spooled = add_text(sender, head, event->service, text);

    spooled->may_be_sent |= source->seq < sender->first_new_seq;
}

static void add_correction(struct sender *sender, const sb_amendment *amendment, bool was_sent)
{
    struct span_text text = span_write_correction(&sender->writer, amendment, was_sent);
    struct span_head head = {amendment->base.key, amendment->base.seq};

    add_text(sender, head, amended_event(amendment)->service, text);
}

static void withdraw(struct sender *sender, struct spooled *held, const sb_amendment *amendment)
{
    if (held->may_be_sent)
        add_correction(sender, amendment, false);
    spool_remove(&sender->spool, held);
}

/* With no `was`, the call has only now passed the instance's filter. */
static void amend(struct sender *sender, const sb_amendment *amendment)
{
    struct spooled *held = spool_find(&sender->spool, amended_event(amendment)->key);

    if (held && held->head.revision > amendment->revision)
        return;
    if (!held && amendment->was)
        add_correction(sender, amendment, true);
    else if (amendment->now)
        add_span(sender, amendment->now, &amendment->base, amendment->revision);
    else
        withdraw(sender, held, amendment);
}

static bool is_full_of_refused(const struct sender *sender)
{
    return sender->spool.bytes[STAGE_REFUSED] > sender->memory;
}

static sb_status make_room(const sb_host *host, struct sender *sender)
{
    spool_shrink(&sender->spool, sender->memory);
    if (!exporter_has_batch(sender->exporter) && !is_full_of_refused(sender))
        return SB_OK;
    if (exporter_send(sender->exporter, true) != SB_OK)
        return SB_RETRY;
    if (is_full_of_refused(sender))
        return host->fail(host, SB_RETRY, "its memory is full of spans that the server refused");
    return SB_OK;
}

static sb_status take_event(const sb_host *host, const sb_event *event, void *user)
{
    struct sender *sender = user;

    if (make_room(host, sender) != SB_OK)
        return SB_RETRY;
    if (event->kind == SB_KIND_AMENDMENT)
        amend(sender, (const sb_amendment *)event);
    else
        add_span(sender, event, event, 0);
    return SB_OK;
}

/* The spool's time stands nearly still while the server is away, since the amendments that its
 * spans wait for are then stuck in the journal. */
static sb_status flush(const sb_host *host, void *user)
{
    struct sender *sender = user;
    int64_t now_ms = clock_ms();

    if (sender->flushed_ms)
        spool_pass_time(&sender->spool, MIN(now_ms - sender->flushed_ms, LONGEST_STEP_MS));
    sender->flushed_ms = 0;
    if (exporter_send(sender->exporter, false) != SB_OK)
        return SB_RETRY;
    sender->flushed_ms = clock_ms();
    spool_save(&sender->spool, host);
    return SB_OK;
}

/* A flush follows each tick. */
static sb_status tick(const sb_host *host, void *user)
{
    return exporter_report(((struct sender *)user)->exporter);
}

/* Under `serve`, a trace that awaits its run stays in the state, since it can go on after a
 * restart. */
static sb_status finish(const sb_host *host, struct sender *sender)
{
    if (host->durable)
        spool_pass_time(&sender->spool, sender->spool.hold_ms);
    else
        spool_shrink(&sender->spool, 0);
    int64_t patience_ms = host->timeout_ms * 4 / 5;
    sb_status status = exporter_send_last(
        sender->exporter, host->durable ? MIN(patience_ms, LONGEST_FAREWELL_MS) : patience_ms);

    spool_save(&sender->spool, host);
    return status == SB_OK ? exporter_report(sender->exporter) : status;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct sender *sender = user;
    sb_status status = finished ? finish(host, sender) : SB_OK;

    g_clear_pointer(&sender->exporter, exporter_free);
    spool_clear(&sender->spool);
    g_string_free(sender->writer.out, true);
    g_string_free(sender->writer.scratch, true);
    g_free(sender);
    return status;
}

static sb_status check(const sb_host *host)
{
    if (host->option(host, "memory").integer > LARGEST_MEMORY)
        return host->fail(host, SB_FAIL, "memory: expected at most 1GiB");
    struct exporter *exporter = exporter_new(host, NULL);
    if (!exporter)
        return SB_FAIL;
    exporter_free(exporter);
    return SB_OK;
}

static sb_status start(const sb_host *host, struct sender *sender)
{
    sender->exporter = exporter_new(host, &sender->spool);
    if (!sender->exporter)
        return SB_FAIL;
    if (!spool_load(&sender->spool, host->saved_state(host)))
        return host->fail(host, SB_FAIL, "its saved spans are from a later release");
    if (on_ended_events(host, take_event, sender) != SB_OK ||
        host->on(host, SB_AMENDMENT, take_event, sender) != SB_OK)
        return SB_FAIL;
    return host->every(host, TICK_MS, tick, sender);
}

static sb_status init(const sb_host *host, void **user)
{
    struct sender *sender = *user = g_new(struct sender, 1);

    *sender = (struct sender){.writer = {host, g_string_new(NULL), g_string_new(NULL)},
                              .memory = (size_t)host->option(host, "memory").integer};
    spool_init(&sender->spool, host->option(host, "hold").integer,
               host->option(host, "run_wait").integer);
    sb_status status = start(host, sender);
    if (status != SB_OK)
        fini(host, sender, false);
    return status;
}

static sb_status begin(const sb_host *host, void *user)
{
    struct sender *sender = user;

    sender->first_new_seq = host->position(host, NULL);
    return sender->first_new_seq ? SB_OK : SB_FAIL;
}

SB_PLUGIN(.name = "otlp", .help = "Sends calls, tools and runs on as OpenTelemetry spans.",
          .options = options, .check = check, .init = init, .flush = flush, .fini = fini,
          .begin = begin);
