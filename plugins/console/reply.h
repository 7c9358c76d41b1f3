/* Reads the JSON that the host and other plugins give. What is missing reads as empty. */
#ifndef CONSOLE_REPLY_H
#define CONSOLE_REPLY_H

#include <glib.h>
#include <signalbus/format.h>
#include <signalbus/host.h>

/* What sb_host.look_up gives. Free it. */
char *reply_look_up(const sb_host *host, const char *target);

/* A member of an object: plain text for a string, and JSON for the rest. Free it. */
char *reply_text(const char *object, const char *name);
uint64_t reply_count(const char *object, const char *name);
sb_total reply_picousd(const char *object, const char *name);

/* The elements of a member that is an array. Free them with g_strfreev(). */
GStrv reply_list(const char *object, const char *name);

#endif
