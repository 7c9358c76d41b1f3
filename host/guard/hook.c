#include "guard/hook.h"

#include "base/error.h"
#include "base/hash.h"
#include "common/json_digest.h"
#include "common/json_writer.h"

#include <stdio.h>

/* At any other event, such as Stop, to block would mean to go on. */
static const char *const tool_events[] = {"PreToolUse", "BeforeTool", NULL};
static const char *const prompt_events[] = {"UserPromptSubmit", "BeforeAgent", "BeforeModel", NULL};

char *hook_copy_member(struct json_parser *parser, const struct json *object, const char *name)
{
    const struct json *value = json_member(parser, object, name);
    sb_str text = value && json_is_string(value) ? json_text(parser, value) : (sb_str){0};

    return text.len ? g_strndup(text.ptr, text.len) : NULL;
}

static void recognise_cli(struct hook *hook, struct json_parser *parser, const struct json *root)
{
    static const char *const names[] = {
        [CLI_CLAUDE_CODE] = "claude-code", [CLI_CODEX] = "codex", [CLI_GEMINI] = "gemini-cli"};

    if (g_str_has_prefix(hook->event, "Before"))
        hook->cli = CLI_GEMINI;
    else
        hook->cli = json_member(parser, root, "turn_id") ? CLI_CODEX : CLI_CLAUDE_CODE;
    hook->cli_name = names[hook->cli];
}

/* Codex's events have the service that the first line of its session file names, such as
 * codex_exec. NULL if that cannot be read. */
static char *read_codex_service(const char *path)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    FILE *file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;

    if (!file)
        return NULL;
    ssize_t len = getline(&line, &room, file);
    fclose(file);
    if (len <= 0)
        return NULL;

    struct json_parser *parser = json_parser_new();
    const char *cause;
    const struct json *root = json_parse(parser, (sb_str){line, (size_t)len}, &cause);
    char *service = hook_copy_member(parser, json_member(parser, root, "payload"), "originator");
    json_parser_free(parser);
    return service;
}

static char *find_service(const struct hook *hook, struct json_parser *parser,
                          const struct json *root)
{
    g_autofree char *path = hook_copy_member(parser, root, "transcript_path");
    char *service = hook->cli == CLI_CODEX ? read_codex_service(path) : NULL;

    return service ? service : g_strdup(hook->cli_name);
}

static bool read_members(struct hook *hook, struct json_parser *parser, const struct json *root)
{
    const struct json *input = json_member(parser, root, "tool_input");

    hook->event = hook_copy_member(parser, root, "hook_event_name");
    hook->session_id = hook_copy_member(parser, root, "session_id");
    if (!hook->event || !hook->session_id)
        return false;
    hook->subagent_id = hook_copy_member(parser, root, "agent_id");
    hook->subagent_name = hook->subagent_id ? hook_copy_member(parser, root, "agent_type") : NULL;
    hook->model = hook_copy_member(parser, root, "model");
    hook->tool_name = hook_copy_member(parser, root, "tool_name");
    hook->tool_use_id = hook_copy_member(parser, root, "tool_use_id");
    hook->input_digest = json_digest(input ? json_one_line(parser, input) : (sb_str){"", 0},
                                     hash_64(hook->session_id, strlen(hook->session_id), 0));
    hook->is_before_tool = g_strv_contains(tool_events, hook->event);
    hook->can_block = hook->is_before_tool || g_strv_contains(prompt_events, hook->event);
    recognise_cli(hook, parser, root);
    hook->service = find_service(hook, parser, root);
    return true;
}

bool hook_read(struct hook *hook, sb_str text, GError **error)
{
    struct json_parser *parser = json_parser_new();
    const char *cause;
    const struct json *root = json_parse(parser, text, &cause);

    *hook = (struct hook){0};
    bool ok = root && read_members(hook, parser, root);
    json_parser_free(parser);
    if (root)
        cause = "it has no session_id or no hook_event_name";
    return ok || error_set(error, "expected the JSON of a coding CLI's hook on stdin: %s", cause);
}

void hook_clear(struct hook *hook)
{
    g_free(hook->service);
    g_free(hook->event);
    g_free(hook->session_id);
    g_free(hook->subagent_id);
    g_free(hook->subagent_name);
    g_free(hook->model);
    g_free(hook->tool_name);
    g_free(hook->tool_use_id);
}

void hook_write_block(GString *out, const struct hook *hook, const char *reason)
{
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    /* Codex takes these two for a fault of the hook's, and then runs the tool. */
    if (hook->cli != CLI_CODEX || !hook->is_before_tool) {
        json_put_bool(&json, "continue", false);
        json_put_string(&json, "stopReason", reason);
    }
    if (hook->is_before_tool && hook->cli != CLI_GEMINI) {
        json_begin_object(&json, "hookSpecificOutput");
        json_put_string(&json, "hookEventName", hook->event);
        json_put_string(&json, "permissionDecision", "deny");
        json_put_string(&json, "permissionDecisionReason", reason);
        json_end_object(&json);
    } else {
        json_put_string(&json, "decision", hook->cli == CLI_GEMINI ? "deny" : "block");
        json_put_string(&json, "reason", reason);
    }
    json_end_object(&json);
    json_end_line(&json);
}

void hook_write_warning(GString *out, const char *warning)
{
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_put_string(&json, "systemMessage", warning);
    json_end_object(&json);
    json_end_line(&json);
}
