#include "ledger/numbering.h"

#include <string.h>

enum {
    FIRST_BUCKET_BITS = 6,
    BUCKETS_PER_PAIR = 4, /* At least. Most look-ups of what is missing then end at once. */
};

/* 2^64 divided by the golden ratio, which spreads neighbours, as ids of names are, most evenly. */
#define GOLDEN_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static size_t bucket_count(const struct numbering *numbering)
{
    return (size_t)1 << (64 - numbering->shift);
}

static void link_pair(struct numbering *numbering, uint32_t number)
{
    struct numbered *pair = &numbering->pairs[number];
    uint32_t *bucket = numbering_bucket(numbering, pair->parent, pair->value);

    pair->next = *bucket;
    *bucket = number;
}

static void make_room(struct numbering *numbering)
{
    size_t buckets = bucket_count(numbering);

    numbering->pairs = g_renew(struct numbered, numbering->pairs, buckets / BUCKETS_PER_PAIR);
    g_free(numbering->buckets);
    numbering->buckets = memset(g_new(uint32_t, buckets), 0xff, buckets * sizeof(uint32_t));
    for (uint32_t number = 0; number < numbering->count; number++)
        link_pair(numbering, number);
}

void numbering_init(struct numbering *numbering)
{
    /* The low bits come from an address, which differs with each start, so that senders cannot
     * aim the hashes of their ids at one bucket. */
    uint64_t secret = (uint32_t)((uintptr_t)&strlen >> 12) << 1;

    *numbering =
        (struct numbering){.shift = 64 - FIRST_BUCKET_BITS, .factor = GOLDEN_FACTOR ^ secret};
    make_room(numbering);
}

void numbering_clear(struct numbering *numbering)
{
    g_free(numbering->pairs);
    g_free(numbering->buckets);
}

uint32_t numbering_append(struct numbering *numbering, uint32_t parent, uint64_t value)
{
    if (numbering->count == bucket_count(numbering) / BUCKETS_PER_PAIR) {
        numbering->shift--;
        make_room(numbering);
    }
    numbering->pairs[numbering->count] = (struct numbered){value, parent};
    link_pair(numbering, numbering->count);
    return numbering->count++;
}
