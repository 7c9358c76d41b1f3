/* A plugin's handlers on the worker's bus, and what their results lead to. */
#include "worker/internal.h"

#include "base/hash.h"
#include "event/declared.h"
#include "event/types.h"

/* One for each pair of handler and `user`, so that `off` can find what `on` registered. */
struct binding {
    sb_handler handler;
    void *user;
    struct worker *worker;
};

static guint binding_hash(const void *binding)
{
    return (guint)hash_64(binding, sizeof(struct binding), 0);
}

static gboolean binding_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct binding)) == 0;
}

static struct binding *binding_for(const sb_host *host, sb_handler handler, void *user)
{
    struct binding wanted = {handler, user, worker_of(host)};
    struct binding *binding = g_hash_table_lookup(wanted.worker->plugin.bindings, &wanted);

    if (!binding)
        g_hash_table_add(wanted.worker->plugin.bindings,
                         binding = g_memdup2(&wanted, sizeof wanted));
    return binding;
}

/* What a try that ends in SB_RETRY wrote or emitted is taken back. */
static sb_status try_handler(const struct binding *binding, const sb_event *event)
{
    struct worker *worker = binding->worker;
    size_t emitted_bytes = worker->transaction.emits->len;
    bool had_cause = worker->transaction.emits_have_cause;
    uint32_t emits = worker->delivery.emits;

    files_remember(&worker->transaction);
    plugin_enter(&worker->plugin, PHASE_HANDLER);
    sb_status status = binding->handler(&worker->plugin.api, event, binding->user);
    plugin_leave(&worker->plugin);
    if (status == SB_RETRY) {
        files_forget_since(&worker->transaction);
        g_string_truncate(worker->transaction.emits, emitted_bytes);
        worker->transaction.emits_have_cause = had_cause;
        worker->delivery.emits = emits;
    } else {
        files_leave_out_kept(&worker->transaction, worker->delivery.event);
    }
    return status;
}

/* The wait may be long, so earlier events are committed first, unless another
 * handler has this event already and the commit would hold half of it. */
static bool prepare_to_retry(struct worker *worker, struct retrying *retrying)
{
    struct delivery delivery = worker->delivery;
    g_autofree char *cause = g_strdup(worker->plugin.cause->str);
    int64_t retry_after_ms = worker->plugin.retry_after_ms;

    worker->delivery.event = NULL;
    bool ok = delivery.handlers_done > 0 || commit(worker);
    worker->delivery = delivery;
    /* The commit may have reported an earlier event that failed late. */
    control_name_event(worker->control, delivery.event);
    worker->plugin.retry_after_ms = retry_after_ms;
    g_string_assign(worker->plugin.cause, cause);
    return ok && failure_wait(worker, retrying, PHASE_HANDLER);
}

static sb_status run_handler(const sb_event *event, void *data)
{
    const struct binding *binding = data;
    struct worker *worker = binding->worker;
    struct retrying retrying = {0};
    sb_status status;

    if (scheduler_is_ending(&worker->scheduler))
        return SB_OK;
    while ((status = try_handler(binding, event)) == SB_RETRY) {
        if (!prepare_to_retry(worker, &retrying)) {
            scheduler_interrupt(&worker->scheduler, worker->delivery.handlers_done > 0);
            return SB_OK;
        }
    }
    if (retrying.tries > 0)
        failure_resumed(worker, &retrying);
    worker->delivery.handlers_done++;
    if (status != SB_OK) {
        worker->delivery.failed = true;
        failure_report(worker, LINK_FAILED, PHASE_HANDLER);
    }
    return SB_OK;
}

/* Kinds are only ever added: the bus has the last word, and this only saves reading. */
static void want_events(struct worker *worker, uint32_t kinds, uint64_t topics)
{
    worker->plugin.topics |= topics;
    worker->plugin.kinds |= kinds;
    worker->control->kinds = worker->plugin.kinds;
}

/* A built-in type has all the spellings here that it has on the wire. */
static const char *canonical(const char *type)
{
    const char *built_in = type ? event_kind_name(event_kind_of(sb_str_of(type))) : NULL;

    return built_in ? built_in : type;
}

static sb_status add_handler(const sb_host *host, const char *type, sb_handler handler, void *user)
{
    if (!type || !*type || !handler)
        return host->fail(host, SB_FAIL, "on() needs a type and a handler");
    uint32_t kind = event_kind_of(sb_str_of(type));
    want_events(worker_of(host), 1U << kind, topic_of(kind, sb_str_of(type)));
    return sb_bus_on(worker_of(host)->plugin.bus, canonical(type), run_handler,
                     binding_for(host, handler, user));
}

/* A near miss may be a type of the plugin's own, so it is registered all the same. */
static sb_status api_on(const sb_host *host, const char *type, sb_handler handler, void *user)
{
    bool is_first = type && sb_bus_handler_count(worker_of(host)->plugin.bus, type) == 0;
    bool is_unknown =
        is_first && event_kind_of(sb_str_of(type)) == SB_KIND_CUSTOM && !declared_fields(type);
    const char *meant = is_unknown ? event_type_meant(type) : NULL;

    if (meant)
        host->log(host, "on(): no known event has the type \"%s\"; did you mean \"%s\"?", type,
                  meant);
    return add_handler(host, type, handler, user);
}

static void api_off(const sb_host *host, const char *type, sb_handler handler, void *user)
{
    if (type)
        sb_bus_off(worker_of(host)->plugin.bus, canonical(type), run_handler,
                   binding_for(host, handler, user));
}

/* A handler for all events would take an amendment for one more thing that has happened. */
static sb_status run_unless_amendment(const sb_event *event, void *data)
{
    return event->kind == SB_KIND_AMENDMENT ? SB_OK : run_handler(event, data);
}

static sb_status api_on_any(const sb_host *host, sb_handler handler, void *user)
{
    if (!handler)
        return host->fail(host, SB_FAIL, "on_any() needs a handler");
    want_events(worker_of(host), BATCH_ALL_KINDS & ~(1U << SB_KIND_AMENDMENT), ALL_TOPICS);
    return sb_bus_on_any(worker_of(host)->plugin.bus, run_unless_amendment,
                         binding_for(host, handler, user));
}

static void api_off_any(const sb_host *host, sb_handler handler, void *user)
{
    sb_bus_off_any(worker_of(host)->plugin.bus, run_unless_amendment,
                   binding_for(host, handler, user));
}

static sb_status api_on_listed(const sb_host *host, sb_handler handler, void *user)
{
    char **types = worker_of(host)->plugin.types;
    sb_status status = types ? SB_OK : api_on_any(host, handler, user);

    for (; types && *types && status == SB_OK; types++)
        status = add_handler(host, *types, handler, user);
    return status;
}

static void api_clear_handlers(const sb_host *host, const char *type)
{
    sb_bus_clear(worker_of(host)->plugin.bus, canonical(type));
}

static size_t api_handler_count(const sb_host *host, const char *type)
{
    return sb_bus_handler_count(worker_of(host)->plugin.bus, canonical(type));
}

void handlers_init(struct worker *worker)
{
    worker->plugin.api.on = api_on;
    worker->plugin.api.off = api_off;
    worker->plugin.api.on_any = api_on_any;
    worker->plugin.api.off_any = api_off_any;
    worker->plugin.api.on_listed = api_on_listed;
    worker->plugin.api.clear = api_clear_handlers;
    worker->plugin.api.handler_count = api_handler_count;
    worker->plugin.bus = sb_bus_new(SB_BUS_SERIAL);
    worker->plugin.bindings = g_hash_table_new_full(binding_hash, binding_equal, g_free, NULL);
}

void handlers_clear(struct worker *worker)
{
    sb_bus_free(worker->plugin.bus);
    g_hash_table_unref(worker->plugin.bindings);
}
