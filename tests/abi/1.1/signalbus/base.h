/* What every other signalbus header builds on: the version, results and text.
 *
 * The ABI's rules:
 *  - A plugin built for 1.x runs unchanged on every later 1.y host.
 *  - A struct that can grow starts with its size, and grows only at its end.
 *  - No struct has hidden padding, and none holds an enum or a bool, whose
 *    sizes are the compiler's choice.
 */
#ifndef SIGNALBUS_BASE_H
#define SIGNALBUS_BASE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define SB_ABI_MAJOR 1
#define SB_ABI_MINOR 1

#define SB_EXPORT __attribute__((visibility("default")))
#define SB_PRINTF(fmt, first) __attribute__((format(printf, fmt, first)))

/* The result of a callback or of a host function. */
typedef int32_t sb_status;
enum {
    SB_OK = 0,    /* Done. */
    SB_FAIL = 1,  /* Trying again would not help. Any unlisted value means this too. */
    SB_RETRY = 2, /* Not now: wait, then try the same again. */
};

/* UTF-8 text. Text from the host ends with a NUL that `len` leaves out, and
 * may hold other NULs. `ptr` is NULL for JSON's null, which differs from "". */
typedef struct sb_str {
    const char *ptr;
    size_t len;
} sb_str;

/* Wraps a C string, or NULL, without copying it. */
static inline sb_str sb_str_of(const char *text)
{
    sb_str str = {text, text ? strlen(text) : 0};
    return str;
}

/* Null equals only null. */
static inline int sb_str_equal(sb_str a, sb_str b)
{
    if (!a.ptr || !b.ptr)
        return a.ptr == b.ptr;
    return a.len == b.len && memcmp(a.ptr, b.ptr, a.len) == 0;
}

#endif
