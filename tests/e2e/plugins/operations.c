/* Uses the bus operations as events of these custom types tell it to, and
 * prints what happens. It has no `flush`, and writes with printf. */
#include <signal.h>
#include <signalbus/plugin.h>
#include <stdio.h>

static sb_status say(const sb_host *host, const sb_event *event, void *word)
{
    printf("%s %s\n", (const char *)word, event->type.ptr);
    return SB_OK;
}

static sb_status emit_call(const sb_host *host)
{
    sb_usage usage = {.size = sizeof usage, .input_tokens = 7};
    sb_model_call_complete call = {
        .base = {.size = sizeof call, .kind = SB_KIND_MODEL_CALL_COMPLETE},
        .model = sb_str_of("emitted"),
        .usage = &usage,
        .cost_usd = 0.25,
    };

    return host->emit(host, &call.base);
}

static sb_status obey(const sb_host *host, const sb_event *event, void *user)
{
    const char *order = event->type.ptr;

    if (strcmp(order, "On") == 0)
        return host->on(host, "Ping", say, "typed");
    if (strcmp(order, "OnMisspelt") == 0)
        return host->on(host, "ModelCallCompleted", say, "typed");
    if (strcmp(order, "OnAny") == 0)
        return host->on_any(host, say, "any");
    if (strcmp(order, "EmitCall") == 0)
        return emit_call(host);
    if (strcmp(order, "EmitBad") == 0)
        return host->emit_json(host, "{\"type\":5}", 10);
    if (strcmp(order, "Echo") == 0)
        return host->emit(host, event);
    if (strcmp(order, "Off") == 0)
        host->off(host, "Ping", say, "typed");
    if (strcmp(order, "OffAny") == 0)
        host->off_any(host, say, "any");
    if (strcmp(order, "Clear") == 0)
        host->clear(host, "Ping");
    if (strcmp(order, "ClearAll") == 0)
        host->clear(host, NULL);
    if (strcmp(order, "Count") == 0)
        printf("count %zu\n", host->handler_count(host, "Ping"));
    return strcmp(order, "Crash") == 0 ? raise(SIGSEGV) : SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    return host->on_any(host, obey, NULL);
}

SB_PLUGIN(.name = "operations", .init = init);
