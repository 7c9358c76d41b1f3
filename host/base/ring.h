/* A table that keeps its latest entries in a fixed amount of memory. Entries
 * refer to one another by serial number, which is safe after one is gone.
 * For one thread at a time. */
#ifndef HOST_BASE_RING_H
#define HOST_BASE_RING_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RING_GRACE = 8 /* A pointer to an entry stays good for this many additions. */
};

/* The start of every entry. */
struct ring_entry {
    uint64_t key;
    uint32_t serial; /* Never 0. */
    uint32_t next_in_bucket;
};

struct ring {
    char *entries;
    uint32_t *buckets;
    size_t entry_size;
    uint64_t scatter; /* Random, so that no sender can aim at one bucket. */
    uint32_t capacity;
    uint32_t newest;
    bool has_wrapped;
    void (*forget)(void *entry, void *data);
    void *data;
};

/* `capacity` is a power of two. `forget` sees each entry as it goes. */
void ring_init(struct ring *ring, uint32_t capacity, size_t entry_size,
               void (*forget)(void *entry, void *data), void *data);
void ring_clear(struct ring *ring);

/* Adds a zeroed entry, even if another has the same key. */
void *ring_add(struct ring *ring, uint64_t key);

/* NULL if the entry is gone, or `serial` is 0. */
static inline void *ring_at(const struct ring *ring, uint32_t serial)
{
    if (serial == 0 || ring->newest - serial >= ring->capacity - RING_GRACE)
        return NULL;
    return ring->entries + (serial & (ring->capacity - 1)) * ring->entry_size;
}

static inline uint32_t *ring_bucket(const struct ring *ring, uint64_t key)
{
    return &ring->buckets[(key * ring->scatter >> 32) * 2 * ring->capacity >> 32];
}

static inline void *ring_search(const struct ring *ring, uint32_t serial, uint64_t key)
{
    struct ring_entry *entry = ring_at(ring, serial);

    while (entry && entry->key != key)
        entry = ring_at(ring, entry->next_in_bucket);
    return entry;
}

/* The newest entry with that key, or NULL. */
static inline void *ring_find(const struct ring *ring, uint64_t key)
{
    return ring_search(ring, *ring_bucket(ring, key), key);
}

/* The next older entry with the same key, or NULL. */
static inline void *ring_find_older(const struct ring *ring, const struct ring_entry *entry)
{
    return ring_search(ring, entry->next_in_bucket, entry->key);
}

#endif
