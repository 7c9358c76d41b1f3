/* Finds a custom type's list by name: a hash table with linear probing, which
 * emits read while a change writes it. A slot holds NULL if it was never used,
 * and bus_no_handlers once its type has gone. Some slot is always NULL. */
#ifndef BUS_INDEX_H
#define BUS_INDEX_H

#include "list.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct bus_list *_Atomic bus_slot;

struct bus_index {
    struct bus_block block;
    size_t mask; /* The number of slots, less one. */
    size_t used; /* Slots that are not NULL. */
    bus_slot slots[];
};

/* Names come from the program's own calls of sb_bus_on, so it needs no secret. */
static inline uint64_t bus_type_hash(sb_str type)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = type.len;
    uint64_t word = 0;

    if (type.len < sizeof word) {
        for (size_t i = 0; i < type.len; i++)
            word = word << 8 | (unsigned char)type.ptr[i];
    } else {
        for (size_t i = 0; i + sizeof word < type.len; i += sizeof word) {
            memcpy(&word, type.ptr + i, sizeof word);
            hash = (hash ^ word) * odd;
            hash ^= hash >> 32;
        }
        memcpy(&word, type.ptr + type.len - sizeof word, sizeof word);
    }
    hash = (hash ^ word) * odd;
    hash = (hash ^ hash >> 32) * odd;
    return hash ^ hash >> 32;
}

static inline bool bus_list_is_for(const struct bus_list *list, sb_str type, uint64_t hash)
{
    return list->hash == hash && sb_str_equal(list->type, type);
}

/* The slot that holds the type's list, or else the NULL one where it belongs.
 * Only for the thread that is making a change. */
bus_slot *bus_index_slot(struct bus_index *index, sb_str type, uint64_t hash);

static inline bool bus_index_is_full(const struct bus_index *index)
{
    return index->used > index->mask / 2;
}

/* A new index with the lists of `old`, which may be NULL, and room for as many
 * again. NULL if memory runs out. */
struct bus_index *bus_index_rebuild(const struct bus_index *old);

#endif
