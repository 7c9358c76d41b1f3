/* Gemini CLI writes a header, and then each message again whenever it changes. Older releases
 * write one object, which is the header with all `messages` in it. */
#include "session/entry.h"

/* The counts are the API's, under shorter names. */
static const struct usage_key *find_count(sb_str name)
{
    static const char *const names[][2] = {
        {"input", "prompt_token_count"},          {"output", "candidates_token_count"},
        {"cached", "cached_content_token_count"}, {"thoughts", "thoughts_token_count"},
        {"tool", "tool_use_prompt_token_count"},  {"total", "total_token_count"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (name_is(name, names[i][0]))
            return usage_key_find(KEYS_USAGE, sb_str_of(names[i][1]));
    }
    return NULL;
}

static void send_call(struct entry *entry, const struct json *message, const struct json *tokens)
{
    struct json_parser *parser = entry->reader->json;
    struct entry_call call;

    entry_start_call(entry, &call, entry_name(entry, message, "model"), CACHE_RULE_BY_KEYS);
    JSON_FOR_EACH_MEMBER (key, tokens) {
        struct usage_path path = {NULL, json_text(parser, key)};

        if (key[1].kind != JSON_NULL)
            usage_take_text(&call.usage, &call.usage.own, find_count(path.name), &path,
                            json_text(parser, key + 1));
    }
    entry_send_call(entry, &call, entry_name(entry, message, "id"));
}

/* A tool's id is only a time and a counter, so the message's id goes before it. */
static void read_tool(struct entry *entry, const struct json *message, const struct json *call)
{
    sb_str status = entry_name(entry, call, "status");
    sb_str message_id = name_or(entry_name(entry, message, "id"), sb_str_of(""));
    struct entry_tool tool = {
        .tool_use_id = entry_name(entry, call, "id"),
        .name = entry_name(entry, call, "name"),
        .start_ns = entry_time(entry, message),
        .failed = name_is(status, "error") || name_is(status, "cancelled"),
    };
    char id[ENTRY_ID_ROOM];

    if (!tool.tool_use_id.ptr || !(tool.failed || name_is(status, "success")))
        return;
    tool.id = name_join(id, message_id, tool.tool_use_id);
    entry->ts_ns = MAX(entry_time(entry, call), tool.start_ns);
    entry_send_tool(entry, tool);
}

static void read_message(struct entry *entry, const struct json *message)
{
    const struct json *tokens = entry_object(message, "tokens");
    const struct json *tools = entry_array(message, "toolCalls");

    if (!tokens && !tools)
        return;
    entry->ts_ns = entry_time(entry, message);
    if (tokens)
        send_call(entry, message, tokens);
    if (!tools)
        return;
    JSON_FOR_EACH_ITEM (call, tools)
        read_tool(entry, message, call);
}

/* A sub-agent's file does not name its parent, but its folder does. See session_start(). */
static void read_header(const struct entry *entry, const struct json *header)
{
    NAME_KEEP(entry->session->id, entry_name(entry, header, "sessionId"));
    if (!name_is(entry_name(entry, header, "kind"), "subagent"))
        entry->session->parent_id[0] = '\0';
}

void gemini_cli_read(struct entry *entry, const struct json *record)
{
    const struct json *changes = entry_object(record, "$set");
    const struct json *messages = entry_array(changes ? changes : record, "messages");

    if (entry_name(entry, record, "projectHash").ptr)
        read_header(entry, record);
    entry->service = entry->agent_name = sb_str_of("gemini-cli");
    entry->library = sb_str_of("gemini-cli/session");
    entry->agent_id = name_kept(entry->session->id);
    entry->parent_id = name_kept(entry->session->parent_id);
    read_message(entry, record);
    if (!messages)
        return;
    JSON_FOR_EACH_ITEM (message, messages)
        read_message(entry, message);
}
