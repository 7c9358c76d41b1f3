/* Tells a CLI's records from events. An event may have any type and any field, so each shape
 * asks for several keys together that only the CLI writes. */
#include "base/name.h"
#include "session/entry.h"

enum key {
    KEY_SESSION_ID = 1 << 0,
    KEY_UUID = 1 << 1,
    KEY_PARENT_UUID = 1 << 2,
    KEY_LEAF_UUID = 1 << 3,
    KEY_MESSAGE = 1 << 4,
    KEY_MESSAGE_ID = 1 << 5,
    KEY_SNAPSHOT = 1 << 6,
    KEY_PAYLOAD = 1 << 7,
    KEY_TIMESTAMP = 1 << 8,
    KEY_ID = 1 << 9,
    KEY_INSTRUCTIONS = 1 << 10,
    KEY_PROJECT_HASH = 1 << 11,
    KEY_CONTENT = 1 << 12,
};

/* In the order of the bits. */
static const sb_str key_names[] = {
    NAME("sessionId"), NAME("uuid"),      NAME("parentUuid"),   NAME("leafUuid"),
    NAME("message"),   NAME("messageId"), NAME("snapshot"),     NAME("payload"),
    NAME("timestamp"), NAME("id"),        NAME("instructions"), NAME("projectHash"),
    NAME("content"),
};

// clang-format off
static const struct record_shape {
    enum session_format format;
    unsigned keys;
    const char *type; /* NULL for any type, and "" for a record that has none. */
} shapes[] = {
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID | KEY_UUID | KEY_PARENT_UUID},
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID | KEY_MESSAGE | KEY_UUID, "user"},
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID | KEY_MESSAGE | KEY_TIMESTAMP, "assistant"},
    {SESSION_CLAUDE_CODE, KEY_LEAF_UUID, "summary"},
    {SESSION_CLAUDE_CODE, KEY_MESSAGE_ID | KEY_SNAPSHOT, "file-history-snapshot"},
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID, "queue-operation"},
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID, "api-request-route"},
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID, "last-prompt"},
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID, "custom-title"},
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID, "ai-title"},
    {SESSION_CLAUDE_CODE, KEY_SESSION_ID, "permission-mode"},

    {SESSION_CODEX, KEY_PAYLOAD, "session_meta"},
    {SESSION_CODEX, KEY_PAYLOAD | KEY_TIMESTAMP, "response_item"},
    {SESSION_CODEX, KEY_PAYLOAD | KEY_TIMESTAMP, "event_msg"},
    {SESSION_CODEX, KEY_PAYLOAD | KEY_TIMESTAMP, "turn_context"},
    {SESSION_CODEX, KEY_PAYLOAD | KEY_TIMESTAMP, "token_usage_record"},
    /* The header of its first releases, whose files have no counts. */
    {SESSION_CODEX, KEY_ID | KEY_TIMESTAMP | KEY_INSTRUCTIONS, ""},

    {SESSION_GEMINI_CLI, KEY_SESSION_ID | KEY_PROJECT_HASH, ""},
    {SESSION_GEMINI_CLI, KEY_ID | KEY_TIMESTAMP | KEY_CONTENT, "gemini"},
    /* Its list of prompts, logs.json. */
    {SESSION_GEMINI_CLI, KEY_SESSION_ID | KEY_MESSAGE_ID | KEY_MESSAGE | KEY_TIMESTAMP, "user"},
};
// clang-format on

static unsigned bit_of(const struct json *key)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < G_N_ELEMENTS(key_names); i++) {
        if (name_equal((sb_str){key->text, key->len}, key_names[i]))
            return 1U << i;
    }
    return 0;
}

/* An application's own event may well have a `message`, but not the API's whole reply. */
static bool has_api_message(struct json_parser *parser, const struct json *record)
{
    const struct json *message = json_member(parser, record, "message");

    return json_member(parser, message, "role") || json_member(parser, message, "usage");
}

enum session_format session_format_of(struct json_parser *parser, const struct json *record)
{
    const struct json *type = NULL;
    unsigned keys = 0;

    if (record->kind != JSON_OBJECT)
        return SESSION_NONE;
    JSON_FOR_EACH_MEMBER (key, record) {
        if (name_equal((sb_str){key->text, key->len}, (sb_str)NAME("type")))
            type = key + 1;
        keys |= bit_of(key);
    }
    sb_str type_name = type ? json_text(parser, type) : sb_str_of("");
    for (const struct record_shape *shape = shapes; keys && shape < shapes + G_N_ELEMENTS(shapes);
         shape++) {
        if ((keys & shape->keys) != shape->keys ||
            (shape->type && !name_is(type_name, shape->type)))
            continue;
        if (shape->format != SESSION_CLAUDE_CODE || !(shape->keys & KEY_MESSAGE) ||
            has_api_message(parser, record))
            return shape->format;
    }
    return SESSION_NONE;
}

bool session_is_document(sb_str start)
{
    const sb_str opening = NAME("{\n  \"sessionId\": ");

    return start.len >= opening.len && memcmp(start.ptr, opening.ptr, opening.len) == 0 &&
           memmem(start.ptr, start.len, "\"projectHash\"", strlen("\"projectHash\""));
}
