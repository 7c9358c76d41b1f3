#ifndef HOST_BASE_NAME_H
#define HOST_BASE_NAME_H

#include <signalbus/base.h>
#include <stdbool.h>

/* An sb_str for a table, from a string literal. */
// clang-format off
#define NAME(text) {(text), sizeof(text) - 1}
// clang-format on

/* sb_str_equal() for text that is short and not null, such as a key. Comparing a
 * word at a time in place costs less than the call of memcmp(). */
static inline bool name_equal(sb_str a, sb_str b)
{
    size_t last = a.len - 8;

    if (a.len != b.len)
        return false;
    if (a.len < 4)
        return a.len == 0 || (a.ptr[0] == b.ptr[0] && a.ptr[a.len / 2] == b.ptr[a.len / 2] &&
                              a.ptr[a.len - 1] == b.ptr[a.len - 1]);
    if (a.len < 8)
        return memcmp(a.ptr, b.ptr, 4) == 0 && memcmp(a.ptr + a.len - 4, b.ptr + a.len - 4, 4) == 0;
    for (size_t at = 0; at < last; at += 8) {
        if (memcmp(a.ptr + at, b.ptr + at, 8) != 0)
            return false;
    }
    return memcmp(a.ptr + last, b.ptr + last, 8) == 0;
}

#endif
