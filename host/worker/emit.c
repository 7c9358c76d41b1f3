/* Events that a plugin emits. They travel to the host in the wire form, so that
 * they are checked and priced like any other input. */
#include "base/error.h"
#include "event/write.h"
#include "worker/internal.h"

#include <signalbus/text.h>

enum {
    LARGE_BUFFER = 256 << 10
};

static const char NO_ROOM[] = "the journal has no room for more events yet";

bool emit_read(struct worker *worker, sb_str json, struct event *event, struct refusal *refusal)
{
    const struct json *root = NULL;

    *refusal = (struct refusal){NULL, "the event is larger than the limit of 8 MiB"};
    if (json.len <= EVENT_MAX_BYTES)
        root = json_parse(worker->emit_reader.json, json, &refusal->cause);
    return root && event_read(&worker->emit_reader, root, event, refusal);
}

/* The same cause gives the same ids, however often it is delivered. */
static void append_derived_id(struct worker *worker)
{
    GString *out = worker->transaction.emits;

    sb_text_puts(out, worker->plugin.spec->name);
    sb_text_puts(out, ":");
    sb_text_end(
        out, sb_format_key(sb_text_reserve(out, SB_FORMAT_MAX), worker->delivery.event->base.key));
    sb_text_puts(out, ":");
    sb_text_uint(out, worker->delivery.emits++);
}

static void note_emit(struct worker *worker)
{
    struct transaction *transaction = &worker->transaction;
    bool from_outside = worker->control->phase == PHASE_CALLBACK;

    if (worker->delivery.event)
        transaction->emits_have_cause = true;
    if (from_outside)
        worker->callbacks.has_emitted = true;
    /* A commit may leave these waiting, unless they could tell of the events that it covers. */
    if (!from_outside || worker->control->uncommitted > 0)
        transaction->has_changes = true;
    if (transaction->emits->len > LARGE_BUFFER)
        transaction->has_large_buffer = true;
}

static sb_status api_emit_json(const sb_host *host, const char *json, size_t len)
{
    struct worker *worker = worker_of(host);
    const struct event *cause = worker->delivery.event;
    struct emitted header = {cause ? cause->hops + 1U : 1, 0, (uint32_t)len};
    GString *out = worker->transaction.emits;
    size_t start = out->len;
    struct refusal refusal;
    struct event event;

    if (worker->control->phase == PHASE_CHECK)
        return host->fail(host, SB_FAIL, "emit cannot be called from check");
    /* A timer can be made to wait, but a request cannot. */
    if (worker->callbacks.question && worker->scheduler.state == SCHEDULER_PUSHED_BACK)
        return host->fail(host, SB_RETRY, "emit: %s", NO_ROOM);
    if (header.hops > EVENT_MAX_HOPS)
        return host->fail(host, SB_FAIL, "emit: a chain of emits ends after %d steps",
                          EVENT_MAX_HOPS);
    if (!emit_read(worker, (sb_str){json, len}, &event, &refusal)) {
        g_autofree char *reason = refusal_text(refusal);

        return host->fail(host, SB_FAIL, "emit: %s", reason);
    }
    sb_text_add(out, &header, sizeof header);
    if (cause)
        append_derived_id(worker);
    header.id_len = (uint32_t)(out->len - start - sizeof header);
    memcpy(out->str + start, &header, sizeof header);
    sb_text_add(out, json, len);
    sb_text_add(out, "", 1);
    note_emit(worker);
    return SB_OK;
}

static void fill_cost(struct event *event, double usd, int64_t picousd, int64_t source)
{
    if (picousd == 0 && usd > 0 && usd < (double)(INT64_MAX / SB_PICO_PER_USD))
        picousd = (int64_t)(usd * SB_PICO_PER_USD + 0.5); // NOLINT: never negative
    event_set_cost(event, picousd, source || !picousd ? source : SB_COST_REPORTED);
}

/* A plugin that copies one of the host's structs copies its size too, so the size of a struct
 * from a plugin that was built for ABI 1.0 may promise more than is there. */
static size_t known_size(const struct worker *worker, uint32_t kind, size_t size)
{
    if (worker->plugin.descriptor.abi_minor == 0 && kind == SB_KIND_MODEL_CALL_COMPLETE)
        return offsetof(sb_model_call_complete, cost_note);
    if (worker->plugin.descriptor.abi_minor == 0 && kind == SB_KIND_AGENT_RUN_COMPLETE)
        return offsetof(sb_agent_run_complete, cost_note);
    if (worker->plugin.descriptor.abi_minor == 0 && kind == SB_KIND_MODEL_CALL_FAILED)
        return offsetof(sb_model_call_failed, request_id);
    return size;
}

static void import_usage(const struct worker *worker, struct event *event, const sb_usage *usage)
{
    const struct event *cause = worker->delivery.event;
    bool is_whole =
        worker->plugin.descriptor.abi_minor > 0 || (cause && usage == &cause->store.usage);
    size_t known = is_whole ? sizeof *usage : offsetof(sb_usage, units);

    memcpy(event_add_usage(event), usage, usage->size ? MIN(usage->size, known) : known);
}

/* Takes as much of the plugin's struct as both sides know. */
static void import_event(const struct worker *worker, struct event *event, const sb_event *given,
                         uint32_t kind)
{
    event_init(event, kind);
    sb_event defaults = event->base;
    memcpy(event, given, MIN(given->size, known_size(worker, kind, defaults.size)));
    event->base.kind = kind;
    event->base.type = kind == SB_KIND_CUSTOM ? given->type : defaults.type;
    event->base.flags =
        (given->flags & SB_EVENT_USAGE_UNSURE) | (given->ts_ns ? SB_EVENT_TS_GIVEN : 0);

    const sb_usage *usage = kind == SB_KIND_MODEL_CALL_COMPLETE  ? event->call.usage
                            : kind == SB_KIND_AGENT_RUN_COMPLETE ? event->run.total_usage
                                                                 : NULL;
    if (usage)
        import_usage(worker, event, usage);
    if (kind == SB_KIND_MODEL_CALL_COMPLETE)
        fill_cost(event, event->call.cost_usd, event->call.cost_picousd, event->call.cost_source);
    if (kind == SB_KIND_AGENT_RUN_COMPLETE)
        fill_cost(event, event->run.total_cost_usd, event->run.total_cost_picousd,
                  event->run.cost_source);
}

static sb_status api_emit(const sb_host *host, const sb_event *given)
{
    g_autoptr(GString) json = g_string_new(NULL);
    const struct event *cause = worker_of(host)->delivery.event;
    struct event event;

    if (!given || given->size < sizeof *given || given->kind >= EVENT_KINDS)
        return host->fail(host, SB_FAIL, "emit: expected an event with its size and kind set");
    uint32_t kind = given->kind ? given->kind : event_kind_of(given->type);
    if (kind == SB_KIND_AMENDMENT)
        return host->fail(host, SB_FAIL, "emit: an amendment goes through emit_json");
    import_event(worker_of(host), &event, given, kind);
    /* A copy of its cause would otherwise be dropped as a duplicate of it. */
    if (cause && event.base.id.ptr == cause->base.id.ptr)
        event.base.id = (sb_str){0};
    event_write(json, &event.base, EVENT_WRITE_GIVEN_TS_ONLY);
    return api_emit_json(host, json->str, json->len);
}

static sb_status api_sync(const sb_host *host)
{
    struct worker *worker = worker_of(host);
    g_autoptr(GError) error = NULL;

    if (worker->is_on_trial && worker->transaction.emits->len > 0)
        return host->fail(host, SB_RETRY, "the reload is not decided yet");
    if (!send_what_is_due(worker, &error))
        return host->fail(host, SB_RETRY, "%s", error->message);
    if (worker->transaction.emits->len > 0)
        return host->fail(host, SB_RETRY, "%s", NO_ROOM);
    return SB_OK;
}

void emit_init(struct worker *worker)
{
    worker->plugin.api.emit = api_emit;
    worker->plugin.api.emit_json = api_emit_json;
    worker->plugin.api.sync = api_sync;
    event_reader_init(&worker->emit_reader, g_time_zone_new_utc());
}

void emit_clear(struct worker *worker)
{
    g_time_zone_unref(worker->emit_reader.zone);
    event_reader_clear(&worker->emit_reader);
}
