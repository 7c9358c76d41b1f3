/* Carries out edits on events. It is for one thread at a time. */
#ifndef HOST_TRANSFORM_EDITOR_H
#define HOST_TRANSFORM_EDITOR_H

#include "transform/compiled.h"
#include "json/json.h"

struct maskable {
    const struct field *field;
    bool is_identifier;
};

struct editor {
    const struct digest_key *key;
    struct scratch *scratch;
    struct json_parser *parser;
    struct masker *masker;
    struct digester *digester; /* NULL until the first hash. */

    GPtrArray *buffers; /* Of GString. They hold what edits have put into the event. */
    guint buffers_used;
    sb_label *own_labels; /* The latest copy of an event's labels, which may be written to. */
    size_t label_room;

    /* For each kind, the fields that a mask of all text covers. Each list ends with a null field.
     */
    struct maskable *maskable[EVENT_KINDS];
};

/* An edit, as it applies to one event. */
struct change {
    struct editor *editor;
    const struct edit *edit;
    sb_str value; /* For ACTION_SET. */
};

void editor_init(struct editor *editor, const struct digest_key *key);
void editor_clear(struct editor *editor);
size_t editor_size(const struct editor *editor);

/* Ends the life of all that it has put into events. */
void editor_reset(struct editor *editor);

/* An empty string that lives until the reset. */
GString *editor_buffer(struct editor *editor);

/* The text's hash. One that is empty or a hash already is returned as it is. */
sb_str editor_hash(struct editor *editor, sb_str text);

/* The slow half of the next. */
sb_label *editor_copy_labels(struct editor *editor, sb_event *event, size_t more);

/* The event's labels, to write to, with room for `more` behind them. */
static inline sb_label *editor_own_labels(struct editor *editor, sb_event *event, size_t more)
{
    if (editor->own_labels && event->labels == editor->own_labels &&
        event->label_count + more <= editor->label_room)
        return editor->own_labels;
    return editor_copy_labels(editor, event, more);
}

/* edit_event.c: carries out some edits in turn. True if they have changed the event. */
bool edit_event(struct editor *editor, const struct edit *edits, size_t count, struct event *event);

/* edit_json.c: these two return the new JSON, or null if nothing changes. */

/* Applies the change at a path with dots in it, or with an empty one to the whole. */
sb_str edit_json(const struct change *change, sb_str json, sb_str path);

/* Applies it to an event's unknown fields, also where one is another name for the target. */
sb_str edit_extra(const struct change *change, const sb_event *event);

#endif
