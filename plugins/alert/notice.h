/* Puts an alarm into words and into JSON. */
#ifndef ALERT_NOTICE_H
#define ALERT_NOTICE_H

#include "common/json_writer.h"
#include "watch.h"

#define ALERT_FIRED "AlertFired"
#define ALERT_RESOLVED "AlertResolved"
#define NOTICE_FIELDS "alert, key, by, rule, since, stop, episode, message"

/* Why the key fires, in a sentence. Free it. */
char *notice_message(const struct watch *watch, const struct key *key, enum condition condition,
                     const struct counters *totals);

/* For a key that fires. */
void notice_emit_fired(const struct watch *watch, const struct key *key);

/* For a key that still fires. `why` is NULL if its cause went away. */
void notice_emit_resolved(const struct watch *watch, const struct key *key, int64_t time,
                          const char *why);

/* Appends an item of an answer's "alerts". */
void notice_write_item(struct json_writer *json, const struct watch *watch, const struct key *key);

#endif
