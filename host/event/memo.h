/* A memo is a record that the journal holds for the host alone, so that what the stages know
 * is as safe as the events are. No plugin sees it. Its `flags` say what follows its header. */
#ifndef HOST_EVENT_MEMO_H
#define HOST_EVENT_MEMO_H

#include "event/record.h"

enum memo_type {
    MEMO_LINKS = 1,   /* An array of struct span_link. */
    MEMO_COPY = 2,    /* The record of a call that is a copy of the one with the memo's key,
                         or with key 0 of one that is forgotten. */
    MEMO_HELD = 3,    /* The record of a span that may turn out to be a run. */
    MEMO_VERSION = 4, /* The last amendment that came as input for the event with the memo's key. */
};

/* The event borrows `content`, and is good for record_append(). */
static inline void event_init_memo(struct event *event, enum memo_type type, sb_str content)
{
    event->base = (sb_event){.kind = EVENT_MEMO, .flags = type, .extra = content};
    event->traits = event->hops = 0;
    event->is_stand_in = false;
}

static inline sb_str memo_content(const struct record *memo)
{
    return (sb_str){(const char *)(memo + 1), memo->size - sizeof *memo};
}

static inline void memo_append(GString *out, enum memo_type type, sb_key key, sb_str content)
{
    struct event event;

    event_init_memo(&event, type, content);
    event.base.key = key;
    record_append(out, &event);
}

/* The record that a MEMO_COPY or a MEMO_HELD holds; otherwise NULL. */
static inline const struct record *memo_record(const struct record *memo)
{
    sb_str content = memo_content(memo);

    if (memo->flags != MEMO_COPY && memo->flags != MEMO_HELD)
        return NULL;
    return record_at(content.ptr, content.ptr + content.len);
}

#endif
