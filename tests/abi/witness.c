/* Reads the first and last member of each struct that the host hands over, and
 * hands its own structs back. Built against old headers, it shows a host that
 * has moved anything. */
#include <inttypes.h>
#include <signalbus/plugin.h>
#include <stdio.h>

static const sb_option options[] = {
    {.name = "first", .type = SB_OPT_INT, .fallback = "1", .help = "Any number."},
    {.name = "second", .type = SB_OPT_DURATION, .fallback = "2s", .help = "Any duration."},
    {0},
};

static sb_status on_call(const sb_host *host, const sb_event *event, void *user)
{
    const sb_model_call_complete *call = (const void *)event;

    printf("call %s %s %" PRId64 " %" PRId64 " %" PRId64 " %s\n", call->model.ptr,
           event->labels[0].value.ptr, call->usage->input_tokens, call->usage->web_searches,
           call->cost_picousd, call->priced_as.ptr ? call->priced_as.ptr : "-");
    return SB_OK;
}

static sb_status on_tool(const sb_host *host, const sb_event *event, void *user)
{
    const sb_tool_call_complete *tool = (const void *)event;
    sb_label label = {sb_str_of("from"), tool->error};
    sb_usage usage = {.size = sizeof usage, .input_tokens = 3, .web_searches = 4};
    sb_model_call_complete call = {
        .base = {.size = sizeof call,
                 .kind = SB_KIND_MODEL_CALL_COMPLETE,
                 .label_count = 1,
                 .labels = &label},
        .model = tool->tool_name,
        .usage = &usage,
        .cost_picousd = 5,
    };

    return host->emit(host, &call.base);
}

static sb_status init(const sb_host *host, void **user)
{
    printf("init %s %" PRId64 " %" PRId64 " %" PRId64 "\n", host->instance,
           host->option(host, "first").integer, host->option(host, "second").integer,
           host->timeout_ms);
    host->on(host, SB_TOOL_CALL_COMPLETE, on_tool, NULL);
    return host->on(host, SB_MODEL_CALL_COMPLETE, on_call, NULL);
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    printf("fini %d\n", finished);
    return SB_OK;
}

SB_PLUGIN(.name = "witness", .options = options, .init = init, .fini = fini);
