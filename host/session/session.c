#include "session/session.h"

#include "session/entry.h"

#include <signalbus/text.h>

bool session_read(struct session *session, struct event_reader *reader, const struct json *record,
                  struct session_sink sink, struct refusal *refusal)
{
    static void (*const formats[SESSION_FORMATS])(struct entry *, const struct json *) = {
        [SESSION_CLAUDE_CODE] = claude_code_read,
        [SESSION_CODEX] = codex_read,
        [SESSION_GEMINI_CLI] = gemini_cli_read,
    };
    struct entry entry = {session, reader, sink};

    formats[session->format](&entry, record);
    *refusal = entry.refusal;
    return !refusal->cause;
}

bool session_is_log_name(const char *name)
{
    static const char *const endings[] = {".jsonl",   ".json",      ".jsonl.record", ".jsonl.gz",
                                          ".json.gz", ".jsonl.zst", ".jsonl.xz",     ".jsonl.bz2"};

    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(name, endings[i]))
            return true;
    }
    return false;
}

static bool is_in_folder_of_cli(const char *path)
{
    static const char *const folders[] = {"/.claude/projects/", "/.config/claude/projects/",
                                          "/.codex/sessions/", "/.codex/archived_sessions/",
                                          "/.gemini/tmp/"};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (strstr(path, folders[i]))
            return true;
    }
    return false;
}

/* Gemini CLI keeps a sub-agent's file in chats/PARENT/. */
static void take_parent_from(struct session *session, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(folder);
    g_autofree char *ending = g_strconcat("/chats/", name, NULL);

    if (g_str_has_suffix(folder, ending))
        NAME_KEEP(session->parent_id, sb_str_of(name));
}

void session_note_event(struct session *session)
{
    session->holds_events = true;
    session->is_expected = false;
}

void session_start(struct session *session, const char *path, bool is_from_folder)
{
    *session = (struct session){.is_expected = is_from_folder || is_in_folder_of_cli(path)};
    take_parent_from(session, path);
}

/* The saved form is this version, the numbers, and then each text with its NUL. */
enum {
    SAVED_VERSION = 1,
    NUMBERS_SIZE = offsetof(struct session, id)
};

// clang-format off
#define TEXT(member) {offsetof(struct session, member), sizeof((struct session){0}.member)}
// clang-format on
static const struct {
    size_t offset;
    size_t size;
} texts[] = {TEXT(id),         TEXT(parent_id), TEXT(root_id), TEXT(origin_id), TEXT(service),
             TEXT(agent_name), TEXT(provider),  TEXT(tier),    TEXT(model),     TEXT(pending)};

GBytes *session_save(const struct session *session)
{
    if (!session->format && !session->holds_events)
        return NULL;
    GString *out = g_string_new(NULL);
    g_string_append_c(out, SAVED_VERSION);
    sb_text_add(out, (const char *)session, NUMBERS_SIZE);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *text = (const char *)session + texts[i].offset;

        sb_text_add(out, text, strlen(text) + 1);
    }
    return g_string_free_to_bytes(out);
}

void session_restore(struct session *session, sb_str saved)
{
    struct session restored = {0};
    size_t at = 1 + NUMBERS_SIZE;

    *session = restored;
    if (saved.len < at || saved.ptr[0] != SAVED_VERSION)
        return;
    memcpy(&restored, saved.ptr + 1, NUMBERS_SIZE);
    for (size_t i = 0; i < G_N_ELEMENTS(texts) && at < saved.len; i++) {
        sb_str text = {saved.ptr + at, strnlen(saved.ptr + at, saved.len - at)};

        name_keep((char *)&restored + texts[i].offset, texts[i].size, text);
        at += text.len + 1;
    }
    if (restored.format >= 0 && restored.format < SESSION_FORMATS)
        *session = restored;
}
