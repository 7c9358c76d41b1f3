/* The writing side of the index of custom types. */
#include "index.h"

#include <stdlib.h>

enum {
    FEWEST_SLOTS = 16,
};

bus_slot *bus_index_slot(struct bus_index *index, sb_str type, uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        bus_slot *slot = &index->slots[probe & index->mask];
        const struct bus_list *list = *slot;

        if (!list || bus_list_is_for(list, type, hash))
            return slot;
    }
}

static struct bus_index *index_new(size_t lists)
{
    size_t slots = FEWEST_SLOTS;

    while (slots < 4 * lists)
        slots *= 2;

    size_t size = sizeof(struct bus_index) + slots * sizeof(bus_slot);
    struct bus_index *index = calloc(1, size);

    if (index) {
        index->block.size = size;
        index->mask = slots - 1;
    }
    return index;
}

static struct bus_list *index_list_at(const struct bus_index *index, size_t position)
{
    struct bus_list *list = index->slots[position];

    return list == &bus_no_handlers ? NULL : list;
}

struct bus_index *bus_index_rebuild(const struct bus_index *old)
{
    size_t old_slots = old ? old->mask + 1 : 0;
    size_t lists = 0;

    for (size_t i = 0; i < old_slots; i++)
        lists += index_list_at(old, i) != NULL;

    struct bus_index *index = index_new(lists);

    if (!index)
        return NULL;
    index->used = lists;
    for (size_t i = 0; i < old_slots; i++) {
        struct bus_list *list = index_list_at(old, i);

        if (list)
            atomic_store_explicit(bus_index_slot(index, list->type, list->hash), list,
                                  memory_order_relaxed);
    }
    return index;
}
