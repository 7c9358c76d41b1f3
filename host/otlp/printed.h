/* Reads objects as Python prints them: dicts, and the likes of Usage(input_tokens=3). */
#ifndef HOST_OTLP_PRINTED_H
#define HOST_OTLP_PRINTED_H

#include <glib.h>
#include <signalbus/base.h>

/* The rest of the text from the value of its first member called `name`. Null if it has none. */
sb_str printed_member(sb_str text, const char *name);

/* The content of the string that the text starts with, or null. */
sb_str printed_string(sb_str text);

/* Appends the object that the text starts with, respelled. It is JSON if that had plain values. */
void printed_to_json(sb_str text, GString *out);

#endif
