#include "session/entry.h"

#include "base/hash.h"
#include "common/clock.h"
#include "common/timestamp.h"
#include "event/usage_read.h"
#include "session/pending.h"

int64_t entry_time(const struct entry *entry, const struct json *object)
{
    const struct json *value = entry_member(object, "timestamp");
    int64_t ns;

    if (value && timestamp_parse(json_text(entry->reader->json, value), entry->reader->zone, &ns))
        return ns;
    return 0;
}

sb_str name_join(char room[ENTRY_ID_ROOM], sb_str first, sb_str second)
{
    char *end = mempcpy(room, first.ptr, first.len);

    *end++ = ':';
    memcpy(end, second.ptr, second.len);
    return (sb_str){room, first.len + 1 + second.len};
}

void name_keep(char *array, size_t size, sb_str name)
{
    const char *end = name.ptr;

    if (name.len > 0) {
        g_utf8_validate_len(name.ptr, MIN(name.len, size - 1), &end);
        array = mempcpy(array, name.ptr, (size_t)(end - name.ptr));
    }
    *array = '\0';
}

static void start_event(const struct entry *entry, struct event *event, uint32_t kind)
{
    event_init(event, kind);
    event->traits |= EVENT_IN_SESSION;
    event->base.service = entry->service;
    event->base.ts_ns = entry->ts_ns;
    if (entry->ts_ns)
        event->base.flags |= SB_EVENT_TS_GIVEN;
}

void entry_start_call(const struct entry *entry, struct entry_call *call, sb_str model,
                      enum cache_rule rule)
{
    sb_model_call_complete *fields = &call->event.call;

    start_event(entry, &call->event, SB_KIND_MODEL_CALL_COMPLETE);
    fields->model = name_or(model, fields->model);
    fields->provider = name_kept(entry->session->provider);
    fields->service_tier = name_kept(entry->session->tier);
    fields->agent_id = entry->agent_id;
    fields->agent_name = entry->agent_name;
    fields->parent_agent_id = entry->parent_id;
    fields->root_agent_id = name_or(entry->root_id, entry->parent_id);
    fields->library = entry->library;
    /* The CLI's OTLP says the same, which is how copies without an id find each other. */
    fields->process = entry->agent_id;
    usage_reading_start(&call->usage, &call->event.store, fields->provider, fields->model);
    call->usage.cache_rule = rule;
}

static int64_t hash_call(const sb_model_call_complete *call)
{
    int64_t counts[] = {call->total_tokens, call->usage->output_tokens, call->usage->web_searches,
                        (int64_t)call->stop_reason.len};

    return (int64_t)hash_64(call->base.id.ptr, call->base.id.len,
                            hash_64(counts, sizeof counts, 0));
}

void entry_send_call(struct entry *entry, struct entry_call *call, sb_str id)
{
    sb_model_call_complete *fields = &call->event.call;
    const char *cause = usage_finish(&call->usage, &call->event);

    if (cause)
        entry->refusal = (struct refusal){"usage", cause};
    if (cause || !fields->usage)
        return;
    fields->base.id = id;
    fields->total_tokens = usage_all_input(fields->usage) + fields->usage->output_tokens;
    int64_t hash = hash_call(fields);
    if (fields->total_tokens == 0 || (id.len > 0 && hash == entry->session->last_call))
        return;
    entry->session->last_call = hash;
    entry->sink.deliver(&call->event, entry->sink.data);
}

void entry_send_tool(const struct entry *entry, struct entry_tool tool)
{
    struct event event;

    start_event(entry, &event, SB_KIND_TOOL_CALL_COMPLETE);
    event.base.id = tool.id;
    event.tool.tool_use_id = name_or(tool.tool_use_id, event.tool.tool_use_id);
    event.tool.tool_name = name_or(tool.name, event.tool.tool_name);
    event.tool.agent_id = entry->agent_id;
    event.tool.success = !tool.failed;
    if (tool.start_ns > 0 && entry->ts_ns > tool.start_ns)
        event.tool.duration_ms = (double)(entry->ts_ns - tool.start_ns) / NS_PER_MS;
    entry->sink.deliver(&event, entry->sink.data);
}

void entry_open_tool(const struct entry *entry, sb_str tool_use_id, sb_str name)
{
    struct pending opened = {.ts_ns = entry->ts_ns};

    NAME_KEEP(opened.name, name);
    if (tool_use_id.ptr)
        pending_add(entry->session, tool_use_id, &opened);
}

void entry_close_tool(const struct entry *entry, sb_str tool_use_id, bool failed)
{
    struct pending opened = {0};

    if (!tool_use_id.ptr)
        return;
    pending_take(entry->session, tool_use_id, &opened);
    entry_send_tool(entry, (struct entry_tool){tool_use_id, tool_use_id, name_kept(opened.name),
                                               opened.ts_ns, failed});
}
