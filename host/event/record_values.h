/* How a record stores numbers, text and usage. See record.h. */
#ifndef HOST_EVENT_RECORD_VALUES_H
#define HOST_EVENT_RECORD_VALUES_H

#include "event/usage.h"

#include <signalbus/text.h>

enum {
    NUMBER_MAX_BYTES = 10,
    NUMBER_MORE = 0x80, /* In each byte but the last. */
    NUMBER_BITS = 7,
};

static inline char *pack_number(char *at, uint64_t number)
{
    for (; number >= NUMBER_MORE; number >>= NUMBER_BITS)
        *at++ = (char)(number | NUMBER_MORE);
    *at++ = (char)number;
    return at;
}

static inline char *pack_text(char *at, sb_str text)
{
    at = mempcpy(pack_number(at, text.len), text.ptr, text.len);
    *at = '\0';
    return at + 1;
}

static inline void put_number(GString *out, uint64_t number)
{
    sb_text_end(out, pack_number(sb_text_reserve(out, NUMBER_MAX_BYTES), number));
}

static inline void put_text(GString *out, sb_str text)
{
    sb_text_end(out, pack_text(sb_text_reserve(out, NUMBER_MAX_BYTES + text.len + 1), text));
}

void put_usage(GString *out, const sb_usage *usage);

/* The rest of a record. Each take_ function returns false if it is malformed. */
struct unread {
    const char *at;
    const char *end;
    bool is_packed; /* It is of version 2. */
};

G_ALWAYS_INLINE static inline bool take(struct unread *unread, void *value, size_t len)
{
    if ((size_t)(unread->end - unread->at) < len)
        return false;
    memcpy(value, unread->at, len);
    unread->at += len;
    return true;
}

G_ALWAYS_INLINE static inline bool take_packed(struct unread *unread, uint64_t *number)
{
    uint64_t sum = 0;

#pragma GCC unroll 10
    for (unsigned shift = 0; shift < 64; shift += NUMBER_BITS) {
        if (G_UNLIKELY(unread->at == unread->end))
            return false;
        uint64_t byte = (uint8_t)*unread->at++;
        if (G_LIKELY(byte < NUMBER_MORE)) {
            *number = sum | byte << shift;
            return true;
        }
        sum |= (byte - NUMBER_MORE) << shift;
    }
    return false;
}

G_ALWAYS_INLINE static inline bool take_number(struct unread *unread, int64_t *number)
{
    return unread->is_packed ? take_packed(unread, (uint64_t *)number)
                             : take(unread, number, sizeof *number);
}

G_ALWAYS_INLINE static inline bool take_length(struct unread *unread, uint64_t *length)
{
    uint32_t whole;

    if (unread->is_packed)
        return take_packed(unread, length);
    if (!take(unread, &whole, sizeof whole))
        return false;
    *length = whole;
    return true;
}

G_ALWAYS_INLINE static inline bool take_text(struct unread *unread, sb_str *text)
{
    uint64_t len;

    if (!take_length(unread, &len) || (size_t)(unread->end - unread->at) <= len)
        return false;
    *text = (sb_str){unread->at, len};
    unread->at += len + 1;
    return text->ptr[len] == '\0';
}

/* Fills a store that has been started. */
bool take_usage(struct unread *unread, struct usage_store *store);

#endif
