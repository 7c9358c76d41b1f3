/* One record of a session, and what the three formats use to make events of it. */
#ifndef HOST_SESSION_ENTRY_H
#define HOST_SESSION_ENTRY_H

#include "event/usage_reading.h"
#include "session/session.h"

#include <stdio.h>

enum {
    ENTRY_LONGEST_NAME = 256,
    ENTRY_ID_ROOM = 2 * ENTRY_LONGEST_NAME + 2 /* For two names, joined. */
};

struct entry {
    struct session *session;
    struct event_reader *reader;
    struct session_sink sink;
    struct refusal refusal; /* Its cause is NULL while all is well. */

    /* The format sets these for the events that follow. Any text may be null. */
    int64_t ts_ns; /* 0 if there is none. */
    sb_str service;
    sb_str library;
    sb_str agent_id;
    sb_str agent_name;
    sb_str parent_id;
    sb_str root_id;
};

void claude_code_read(struct entry *entry, const struct json *record);
void codex_read(struct entry *entry, const struct json *record);
void gemini_cli_read(struct entry *entry, const struct json *record);

/* These take a NULL object, and give NULL, null text or 0 for a member of another kind. They are
 * inline so that each key is compared as a constant. The CLIs neither escape nor repeat keys. */

static inline const struct json *entry_member(const struct json *object, const char *name)
{
    if (!object || object->kind != JSON_OBJECT)
        return NULL;
    JSON_FOR_EACH_MEMBER (key, object) {
        if (key->len == strlen(name) && memcmp(key->text, name, strlen(name)) == 0)
            return key + 1;
    }
    return NULL;
}

static inline const struct json *entry_object(const struct json *object, const char *name)
{
    const struct json *value = entry_member(object, name);

    return value && value->kind == JSON_OBJECT ? value : NULL;
}

static inline const struct json *entry_array(const struct json *object, const char *name)
{
    const struct json *value = entry_member(object, name);

    return value && value->kind == JSON_ARRAY ? value : NULL;
}

/* A name or an id. Text that is empty, or too long to be one, is null. */
static inline sb_str entry_name(const struct entry *entry, const struct json *object,
                                const char *name)
{
    const struct json *value = entry_member(object, name);

    if (!value || !json_is_string(value) || value->len == 0 || value->len > ENTRY_LONGEST_NAME)
        return (sb_str){0};
    return json_text(entry->reader->json, value);
}

int64_t entry_time(const struct entry *entry, const struct json *object);

static inline bool name_is(sb_str name, const char *word)
{
    return sb_str_equal(name, sb_str_of(word));
}

static inline sb_str name_or(sb_str name, sb_str other)
{
    return name.len > 0 ? name : other;
}

/* "FIRST:SECOND". Neither may be null. */
sb_str name_join(char room[ENTRY_ID_ROOM], sb_str first, sb_str second);

/* Stores a name in one of the session's arrays, cut to fit. */
#define NAME_KEEP(array, name) name_keep(array, sizeof(array), name)
void name_keep(char *array, size_t size, sb_str name);

/* What such an array holds; null if it is empty. */
static inline sb_str name_kept(const char *array)
{
    return *array ? sb_str_of(array) : (sb_str){0};
}

/* A call on its way to being an event. It points into itself, so do not copy it. */
struct entry_call {
    struct event event;
    struct usage_reading usage;
};

void entry_start_call(const struct entry *entry, struct entry_call *call, sb_str model,
                      enum cache_rule rule);

/* Delivers the call, unless it has no tokens or is the latest call over again. */
void entry_send_call(struct entry *entry, struct entry_call *call, sb_str id);

struct entry_tool {
    sb_str id;
    sb_str tool_use_id;
    sb_str name;
    int64_t start_ns; /* 0 if it is not known. */
    bool failed;
};

void entry_send_tool(const struct entry *entry, struct entry_tool tool);

/* For formats that have a tool's name in one record, and its result in a later one. */
void entry_open_tool(const struct entry *entry, sb_str tool_use_id, sb_str name);
void entry_close_tool(const struct entry *entry, sb_str tool_use_id, bool failed);

#endif
