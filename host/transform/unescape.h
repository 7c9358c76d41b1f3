/* Reads through the escapes of JSON that was put into a string, of printed strings and of URLs. */
#ifndef HOST_TRANSFORM_UNESCAPE_H
#define HOST_TRANSFORM_UNESCAPE_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

/* Puts the text into `plain` with each escape as its character. For each byte of that, and for its
 * end, `origins` gets a uint32_t: its offset in `text`. False if there is no escape. */
bool unescape(sb_str text, GString *plain, GArray *origins);

#endif
