/* Reads the session files of the coding CLIs: Claude Code, Codex and Gemini CLI.
 *
 * Such files are mostly prompts, replies and tool text. Events are built from a few named
 * fields and nothing is passed through, so a record of an unknown type leaves no trace.
 * Every event has an id that is the same in each file that repeats its record.
 */
#ifndef HOST_SESSION_SESSION_H
#define HOST_SESSION_SESSION_H

#include "event/read.h"

enum session_format {
    SESSION_NONE,
    SESSION_CLAUDE_CODE,
    SESSION_CODEX,
    SESSION_GEMINI_CLI,
    SESSION_FORMATS
};

enum {
    SESSION_ID_SIZE = 48,
    SESSION_NAME_SIZE = 96,
    SESSION_COUNTS = 5
};

/* What the records so far have said. It is plain data: zero it to start, and copy it freely. */
struct session {
    int64_t format;       /* Of the latest record that showed one. */
    int64_t is_expected;  /* The place of the file says that it may hold prompts. */
    int64_t holds_events; /* It was expected, and turned out to be a file of events. */
    int64_t last_call;    /* A hash of the latest call, which its next records repeat. */

    /* Codex's. */
    int64_t turn_owner;
    int64_t has_usage_records;
    int64_t output_ns; /* When the model last wrote, if that call is not counted yet. */
    int64_t restarts;  /* How often the running totals have started again. */
    int64_t totals[SESSION_COUNTS];

    char id[SESSION_ID_SIZE];
    char parent_id[SESSION_ID_SIZE];
    char root_id[SESSION_ID_SIZE];
    char origin_id[SESSION_ID_SIZE]; /* The session whose history a fork starts with. */
    char service[SESSION_ID_SIZE];
    char agent_name[SESSION_ID_SIZE];
    char provider[SESSION_ID_SIZE];
    char tier[SESSION_ID_SIZE];
    char model[SESSION_NAME_SIZE];
    char pending[1024]; /* See pending.h. */
};

struct session_sink {
    void (*deliver)(struct event *event, void *data);
    void *data;
};

/* Starts afresh, at the top of the file with this absolute path. */
void session_start(struct session *session, const char *path, bool is_from_folder);

/* Ends `is_expected`, for good. */
void session_note_event(struct session *session);

/* The CLI that wrote this record, if the record alone shows that. */
enum session_format session_format_of(struct json_parser *parser, const struct json *record);

/* Reads a record in `session->format`, which comes from `reader->json`. */
bool session_read(struct session *session, struct event_reader *reader, const struct json *record,
                  struct session_sink sink, struct refusal *refusal);

/* The state as bytes, or NULL if session_start() would do as well. */
GBytes *session_save(const struct session *session);

/* Takes any bytes. What session_save() did not write gives a fresh state. */
void session_restore(struct session *session, sb_str saved);

/* Whether a file that starts so is one JSON value, which its CLI writes anew at each change. */
bool session_is_document(sb_str start);

/* Whether a file of this name, in a folder, may be a session's. */
bool session_is_log_name(const char *name);

#endif
