#include "base/ring.h"

#include "base/hash.h"
#include "base/huge_pages.h"

void ring_init(struct ring *ring, uint32_t capacity, size_t entry_size,
               void (*forget)(void *entry, void *data), void *data)
{
    *ring = (struct ring){
        .entries = g_malloc0_n(capacity, entry_size),
        .buckets = g_new0(uint32_t, 2 * (size_t)capacity),
        .entry_size = entry_size,
        .scatter = hash_random() | 1,
        .capacity = capacity,
        .forget = forget,
        .data = data,
    };
}

static void forget(const struct ring *ring, uint32_t serial)
{
    struct ring_entry *entry = ring_at(ring, serial);

    if (entry && entry->serial == serial)
        ring->forget(entry, ring->data);
}

void ring_clear(struct ring *ring)
{
    /* Looking at entries that were never used would make the kernel supply their pages. */
    for (uint32_t age = ring->has_wrapped ? ring->capacity : MIN(ring->newest, ring->capacity);
         age-- > 0;)
        forget(ring, ring->newest - age);
    g_free(ring->entries);
    g_free(ring->buckets);
}

void *ring_add(struct ring *ring, uint64_t key)
{
    uint32_t *bucket = ring_bucket(ring, key);

    do
        forget(ring, ring->newest + 1 - (ring->capacity - RING_GRACE));
    while (++ring->newest == 0);
    if (ring->newest == UINT32_MAX)
        ring->has_wrapped = true;
    if (ring->newest == ring->capacity)
        huge_pages_collapse(ring->entries, ring->capacity * ring->entry_size);

    struct ring_entry *entry = memset(ring_at(ring, ring->newest), 0, ring->entry_size);
    *entry = (struct ring_entry){key, ring->newest, *bucket};
    *bucket = ring->newest;
    return entry;
}
