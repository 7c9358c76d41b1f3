/* A Bloom filter of hashes, each with all its bits in one word. It never misses one that was
 * added, and takes about one in 200 others for one. */
#ifndef LEDGER_MARKS_H
#define LEDGER_MARKS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct marks {
    uint64_t *words; /* Little-endian. */
    size_t count;
};

/* Free its words. */
static inline struct marks marks_new(size_t hashes)
{
    size_t count = hashes / 4 + 1;

    return (struct marks){g_new0(uint64_t, count), count};
}

static inline uint64_t *marks_word(struct marks marks, uint64_t hash)
{
    return &marks.words[(hash >> 32) * marks.count >> 32];
}

static inline uint64_t marks_bits(uint64_t hash)
{
    const uint64_t one = 1;

    return GUINT64_TO_LE(one << (hash & 63) | one << (hash >> 6 & 63) | one << (hash >> 12 & 63) |
                         one << (hash >> 18 & 63));
}

static inline bool marks_have(struct marks marks, uint64_t hash)
{
    return (*marks_word(marks, hash) & marks_bits(hash)) == marks_bits(hash);
}

static inline void marks_add(struct marks marks, uint64_t hash)
{
    *marks_word(marks, hash) |= marks_bits(hash);
}

#endif
