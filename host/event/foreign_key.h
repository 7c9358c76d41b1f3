/* The key of an event without an id is a session and a count. The stages need keys that look like
 * hashes, so one that comes from outside is scattered, in a way that can be undone. */
#ifndef HOST_EVENT_FOREIGN_KEY_H
#define HOST_EVENT_FOREIGN_KEY_H

#include <signalbus/event.h>
#include <stdbool.h>

/* Also true of one hash in 16 million. */
static inline bool key_is_counted(sb_key key)
{
    return key.low < UINT64_C(1) << 40;
}

static inline uint64_t key_mix(uint64_t half)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

    half = (half ^ half >> 32) * golden_ratio;
    half = (half ^ half >> 29) * golden_ratio;
    return half ^ half >> 32;
}

/* One that looks like a hash stays as it is, so a key is the same on every later host. */
static inline sb_key key_scatter(sb_key key)
{
    if (!key_is_counted(key))
        return key;
    key.high ^= key_mix(key.low);
    key.low ^= key_mix(key.high);
    return key;
}

/* What key_scatter() made it from, if that changed it. */
static inline sb_key key_gather(sb_key key)
{
    key.low ^= key_mix(key.high);
    key.high ^= key_mix(key.low);
    return key;
}

#endif
