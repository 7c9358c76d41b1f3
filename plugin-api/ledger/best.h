/* Keeps the first few of many items, in memory for twice as many. */
#ifndef LEDGER_BEST_H
#define LEDGER_BEST_H

#include <glib.h>
#include <stdbool.h>

struct best {
    GArray *items;
    size_t size;
    size_t limit; /* 0 keeps all. */
    GCompareDataFunc compare;
    void *data;
    size_t offered;
    bool is_full; /* The item at `limit - 1` is one that a newcomer has to beat. */
};

struct best best_new(size_t size, size_t limit, GCompareDataFunc compare, void *data);

/* NULL while any item would be kept. */
static inline const void *best_to_beat(const struct best *best)
{
    return best->is_full ? best->items->data + (best->limit - 1) * best->size : NULL;
}

void best_offer(struct best *best, const void *item);

/* Sorts those that are kept. Unref the array. */
GArray *best_finish(struct best *best);

#endif
