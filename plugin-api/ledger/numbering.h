/* Gives each different pair a number, from 0 in the order of first use. A longer key is numbered
 * step by step, each step with the number of the one before as its `parent`. */
#ifndef LEDGER_NUMBERING_H
#define LEDGER_NUMBERING_H

#include <glib.h>
#include <stdint.h>

#define NO_NUMBER UINT32_MAX

struct numbered {
    uint64_t value;
    uint32_t parent;
    uint32_t next; /* In the same bucket. */
};

struct numbering {
    struct numbered *pairs; /* By number. */
    uint32_t *buckets;
    uint32_t count;
    unsigned shift;
    uint64_t factor;
};

void numbering_init(struct numbering *numbering);
void numbering_clear(struct numbering *numbering);

/* For a pair that has no number yet. */
uint32_t numbering_append(struct numbering *numbering, uint32_t parent, uint64_t value);

static inline uint32_t *numbering_bucket(const struct numbering *numbering, uint32_t parent,
                                         uint64_t value)
{
    uint64_t mixed = (value + ((uint64_t)parent << 32)) * numbering->factor;

    return &numbering->buckets[mixed >> numbering->shift];
}

/* NO_NUMBER if it has none. */
static inline uint32_t numbering_find(const struct numbering *numbering, uint32_t parent,
                                      uint64_t value)
{
    const struct numbered *pairs = numbering->pairs;
    uint32_t number = *numbering_bucket(numbering, parent, value);

    while (number != NO_NUMBER && (pairs[number].value != value || pairs[number].parent != parent))
        number = pairs[number].next;
    return number;
}

static inline uint32_t numbering_get(struct numbering *numbering, uint32_t parent, uint64_t value)
{
    uint32_t number = numbering_find(numbering, parent, value);

    return G_LIKELY(number != NO_NUMBER) ? number : numbering_append(numbering, parent, value);
}

#endif
