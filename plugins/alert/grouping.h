/* The fields of `by`: which key an event has, what it is called, and whom it can stop. */
#ifndef ALERT_GROUPING_H
#define ALERT_GROUPING_H

#include <glib.h>
#include <signalbus/host.h>
#include <stdbool.h>

enum {
    MOST_PARTS = 8,
    MOST_SCOPES = 3, /* A run, its parent, and the run at the top. */
};

struct part {
    char *name;
    const sb_field *field;
    bool is_input;
    bool is_in_scope; /* A question must have the same value to be refused. */
};

struct grouping {
    struct part parts[MOST_PARTS];
    size_t count;
    bool is_by_run;        /* The scope is one run, and covers its sub-agents. */
    bool needs_all_fields; /* An event that lacks one has no key. */
};

/* `text` is the value of `by`, or NULL. Call grouping_clear() in any case. */
sb_status grouping_read(const sb_host *host, const char *text, struct grouping *grouping);
void grouping_clear(struct grouping *grouping);

/* Whether a question can tell whom a key stands for. */
bool grouping_can_stop(const struct grouping *grouping);

/* False if the event has no key. */
bool grouping_key_of(const sb_host *host, const struct grouping *grouping, const sb_event *event,
                     uint64_t *id);

/* The event's key in words, and as a JSON object. `tag` stands in for private values. */
char *grouping_name(const sb_host *host, const struct grouping *grouping, const sb_event *event,
                    uint32_t tag);
char *grouping_fields(const sb_host *host, const struct grouping *grouping, const sb_event *event);

/* Whom the event's key stops. */
uint64_t grouping_scope_of(const sb_host *host, const struct grouping *grouping,
                           const sb_event *event);

/* In a responder: the scopes that the asker is in. Returns their number. */
size_t grouping_scopes_asked(const sb_host *host, const struct grouping *grouping,
                             uint64_t scopes[MOST_SCOPES]);

/* Whether the field holds text of a tool's, which no alert may repeat. */
bool field_is_private(const char *name);

#endif
