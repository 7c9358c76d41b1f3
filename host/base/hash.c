#include "base/hash.h"

#include <libdeflate.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_64(const void *data, size_t len, uint64_t seed)
{
    return XXH3_64bits_withSeed(data ? data : "", len, seed);
}

sb_key hash_128(const void *data, size_t len, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(data ? data : "", len, seed);

    return (sb_key){hash.high64, hash.low64};
}

uint32_t hash_crc(uint32_t crc, const void *data, size_t len)
{
    /* libdeflate takes NULL as a request for the initial value. */
    return len ? libdeflate_crc32(crc, data, len) : crc;
}

uint64_t hash_random(void)
{
    uint64_t value;

    arc4random_buf(&value, sizeof value);
    return value;
}
