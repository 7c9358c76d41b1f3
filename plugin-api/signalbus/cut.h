/* Optional helper that shortens text. It compiles into the plugin and is no
 * part of the ABI. */
#ifndef SIGNALBUS_CUT_H
#define SIGNALBUS_CUT_H

#include "base.h"

/* The start of `text`: at most `most` bytes, in whole characters, with no NUL after them. */
static inline sb_str sb_str_cut(sb_str text, size_t most)
{
    if (text.len <= most)
        return text;
    text.len = most;
    while (text.len > 0 && (text.ptr[text.len] & 0xc0) == 0x80)
        text.len--;
    return text;
}

#endif
