/* The hook protocols of the coding CLIs: what each sends, and what each obeys. */
#ifndef HOST_GUARD_HOOK_H
#define HOST_GUARD_HOOK_H

#include "json/json.h"

enum cli {
    CLI_CLAUDE_CODE,
    CLI_CODEX,
    CLI_GEMINI,
};

/* Text that the CLI does not send is NULL. */
struct hook {
    enum cli cli;
    const char *cli_name; /* As in the events from its session files. */
    char *service;        /* Likewise. */
    char *event;
    char *session_id;
    char *subagent_id;
    char *subagent_name;
    char *model;
    char *tool_name;
    char *tool_use_id;
    uint64_t input_digest; /* Equal for equal inputs of one session. */
    bool is_before_tool;
    bool can_block;
};

/* Call hook_clear() in any case. */
bool hook_read(struct hook *hook, sb_str text, GError **error);
void hook_clear(struct hook *hook);

/* These append the CLI's answer. To allow is to say nothing, so that its own permissions apply. */
void hook_write_block(GString *out, const struct hook *hook, const char *reason);
void hook_write_warning(GString *out, const char *warning);

/* A copy of a member that is text and not empty, or NULL. */
char *hook_copy_member(struct json_parser *parser, const struct json *object, const char *name);

#endif
