#ifndef HOST_BASE_HASH_H
#define HOST_BASE_HASH_H

#include <signalbus/event.h>

/* XXH3. Keys made from these are stored, so their results must never change. */
uint64_t hash_64(const void *data, size_t len, uint64_t seed);
sb_key hash_128(const void *data, size_t len, uint64_t seed);

uint32_t hash_crc(uint32_t crc, const void *data, size_t len);

uint64_t hash_random(void);

#endif
