/* XXH3, and hashing for tables in memory. */
#ifndef LEDGER_HASH_H
#define LEDGER_HASH_H

#include <signalbus/base.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The seed includes an address, which differs with each start, so that senders cannot aim at it. */
static inline uint64_t hash_str(sb_str text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.ptr, text.len, seed ^ (uintptr_t)&strlen);
}

#endif
