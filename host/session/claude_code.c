/* Claude Code writes a record for each block of a reply, and each has the reply's usage so far.
 * Resumed sessions, forks and sub-agents repeat records of other files. Totals, as in
 * `cost-state` or in a sub-agent's result, repeat the calls and are ignored. */
#include "event/usage_read.h"
#include "session/entry.h"
#include "session/pending.h"

enum {
    SHORTEST_ANTHROPIC_ID = 28,
    MOST_FIRST_TOKENS = 32, /* What the start of a stream reports as its output. */
    MOST_BYTES_A_TOKEN = 12
};

/* A side chain may repeat a reply under a new request id, so Anthropic's own ids stand alone.
 * A gateway's may be reused, and only the request id tells those calls apart. */
static sb_str call_id(sb_str response_id, sb_str request_id, char room[ENTRY_ID_ROOM])
{
    bool is_anthropic =
        response_id.len >= SHORTEST_ANTHROPIC_ID && memcmp(response_id.ptr, "msg_", 4) == 0;

    if (is_anthropic || !response_id.ptr || !request_id.ptr)
        return name_or(response_id, request_id);
    return name_join(room, response_id, request_id);
}

/* Some releases write a block with the count from the start of the stream, and may never
 * write the final one. Such a count is too small for the block. */
static bool has_first_count(const struct entry *entry, const struct json *reply,
                            const struct entry_call *call)
{
    const struct json *content = entry_array(reply, "content");
    int64_t output = usage_number(&call->usage.own, MEANS_OUTPUT);

    return content && !entry_name(entry, reply, "stop_reason").ptr && output <= MOST_FIRST_TOKENS &&
           output * MOST_BYTES_A_TOKEN < content->len;
}

/* `record` has the request's id, and `reply` the rest. */
static void send_call(struct entry *entry, const struct json *record, const struct json *reply,
                      sb_str model)
{
    const struct json *usage = entry_object(reply, "usage");
    struct entry_call call;
    sb_model_call_complete *fields = &call.event.call;
    char room[ENTRY_ID_ROOM];

    /* The CLI makes such replies up, to show an error. */
    if (!usage || name_is(model, "<synthetic>"))
        return;
    entry_start_call(entry, &call, model, CACHE_RULE_BESIDE);
    fields->response_id = entry_name(entry, reply, "id");
    fields->request_id = entry_name(entry, record, "requestId");
    fields->stop_reason = name_or(entry_name(entry, reply, "stop_reason"), fields->stop_reason);
    usage_take_object(&call.usage, &call.usage.own, entry->reader->json, usage);
    if (has_first_count(entry, reply, &call))
        usage_doubt(&call.event.store, COST_MISSING_COUNT, sb_str_of("output_tokens"));
    /* Older releases' OTLP knows the session, and no sub-agent. */
    fields->process = name_or(entry->parent_id, entry->agent_id);
    sb_str id = call_id(fields->response_id, fields->request_id, room);
    entry_send_call(entry, &call, name_or(id, entry_name(entry, record, "uuid")));
}

static void read_blocks(const struct entry *entry, const struct json *message)
{
    const struct json *content = entry_array(message, "content");

    if (!content)
        return;
    JSON_FOR_EACH_ITEM (block, content) {
        sb_str type = entry_name(entry, block, "type");

        if (name_is(type, "tool_use")) {
            entry_open_tool(entry, entry_name(entry, block, "id"),
                            entry_name(entry, block, "name"));
        } else if (name_is(type, "tool_result")) {
            const struct json *is_error = entry_member(block, "is_error");

            entry_close_tool(entry, entry_name(entry, block, "tool_use_id"),
                             is_error && json_is_true(is_error));
        }
    }
}

/* A call outside the conversation, as for compaction, is two records. Only the first has the
 * model, which goes with the purpose. */
static void read_side_call(struct entry *entry, const struct json *attachment)
{
    sb_str purpose = name_or(entry_name(entry, attachment, "source"), sb_str_of("model_call"));
    const struct json *sent = entry_object(attachment, "sent");
    const struct json *came = entry_object(attachment, "came");
    struct pending request = {0};

    if (sent) {
        NAME_KEEP(request.name, entry_name(entry, sent, "model"));
        pending_add(entry->session, purpose, &request);
    }
    pending_find(entry->session, purpose, &request);
    send_call(entry, came, came,
              name_or(entry_name(entry, came, "model"), name_kept(request.name)));
}

/* A fork's copy of a record says which session it is from, in all but old releases. */
static sb_str session_of(const struct entry *entry, const struct json *record)
{
    sb_str origin = entry_name(entry, record, "requestSessionId");

    if (!origin.ptr)
        origin = entry_name(entry, entry_object(record, "forkedFrom"), "sessionId");
    return origin.ptr ? origin : entry_name(entry, record, "sessionId");
}

static void set_origin(struct entry *entry, const struct json *record, sb_str session_id,
                       sb_str subagent_id)
{
    entry->ts_ns = entry_time(entry, record);
    entry->service = entry->agent_name = sb_str_of("claude-code");
    entry->library = sb_str_of("claude-code/session");
    entry->agent_id = name_or(subagent_id, session_id);
    if (subagent_id.ptr) {
        entry->parent_id = session_id;
        entry->agent_name =
            name_or(entry_name(entry, record, "attributionAgent"), entry->agent_name);
    }
}

static void read_message(struct entry *entry, const struct json *record, sb_str session_id,
                         sb_str subagent_id)
{
    const struct json *message = entry_object(record, "message");

    set_origin(entry, record, session_id, subagent_id);
    send_call(entry, record, message, entry_name(entry, message, "model"));
    read_blocks(entry, message);
}

void claude_code_read(struct entry *entry, const struct json *record)
{
    sb_str type = entry_name(entry, record, "type");

    if (name_is(type, "assistant") || name_is(type, "user")) {
        read_message(entry, record, session_of(entry, record),
                     entry_name(entry, record, "agentId"));
    } else if (name_is(type, "progress")) {
        const struct json *data = entry_object(record, "data");

        read_message(entry, entry_object(data, "message"), session_of(entry, record),
                     entry_name(entry, data, "agentId"));
    } else if (name_is(type, "attachment")) {
        const struct json *attachment = entry_object(record, "attachment");

        if (!name_is(entry_name(entry, attachment, "type"), "model_call"))
            return;
        set_origin(entry, record, session_of(entry, record), (sb_str){0});
        read_side_call(entry, attachment);
    }
}
