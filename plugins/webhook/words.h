/* The default text for an event. It leaves out what SB_JSON_REDACT does. */
#ifndef WEBHOOK_WORDS_H
#define WEBHOOK_WORDS_H

#include <signalbus/text.h>
#include <stdbool.h>

/* Appends one line of plain text. `message` is the event's field of that name. A digest's keeps
 * its line breaks if the event `is_alone`, where no line can pass for another event. */
void words_describe(GString *out, const sb_event *event, sb_value message, bool is_alone);

#endif
