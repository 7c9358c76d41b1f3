/* A table that keeps what was added last, of any size, in a fixed amount of memory, and whose
 * changes can be taken back. Entries refer to one another by `ref`, which is safe after one is
 * gone. For one thread at a time. */
#ifndef HOST_STAGE_RECENT_H
#define HOST_STAGE_RECENT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RECENT_UNIT = 8,
    RECENT_LARGEST = 16 << 10, /* Of one addition. */
    RECENT_GRACE = 256 << 10,  /* A pointer stays good until this many more bytes are added. */
    RECENT_LEAST_SIZE = 1 << 20
};

/* The start of what can be found by a key. */
struct recent_entry {
    uint64_t key;
    uint32_t ref;
    uint32_t next_in_bucket;
};

/* A ref counts the units that were added before; it is never 0. */
struct recent_end {
    uint32_t ref;
    uint32_t index; /* In `units`. */
};

struct recent {
    uint64_t *units;
    uint32_t *buckets;
    uint64_t scatter; /* Random, so that no sender can aim at one bucket. */
    uint32_t capacity;
    uint32_t bucket_count;
    uint32_t live; /* How many units before `end` are remembered. */
    bool has_forgotten;
    struct recent_end end;
    struct recent_end kept;
    GString *undo;
};

/* `size` bytes in all. False if there is not the memory. */
bool recent_init(struct recent *recent, size_t size);
void recent_clear(struct recent *recent);

/* Only when there is nothing to undo. Refs stay good, and pointers do not. False if there is not
 * the memory. */
bool recent_double(struct recent *recent);

/* Room that is found only by its ref. It is not zeroed. */
void *recent_add_room(struct recent *recent, size_t size, uint32_t *ref);

/* Adds an entry, even if another has the same key. All of it after its start is for the caller
 * to fill. */
void *recent_add(struct recent *recent, uint64_t key, size_t size);

/* Adds a copy of an entry, which hides it and is remembered for longer. */
void *recent_renew(struct recent *recent, const struct recent_entry *entry, size_t size);

void recent_save(struct recent *recent, void *bytes, size_t size);

/* Keeps, or takes back, all changes since the last call of either. */
void recent_keep(struct recent *recent);
void recent_undo(struct recent *recent);

static inline uint32_t recent_age(const struct recent *recent, uint32_t ref)
{
    return recent->end.ref - ref;
}

/* Whether an entry that is still in use should be renewed, so that it is not forgotten. */
static inline bool recent_is_getting_old(const struct recent *recent,
                                         const struct recent_entry *entry)
{
    return recent_age(recent, entry->ref) > recent->capacity / 8;
}

/* Call it before changing any of an entry's first `size` bytes. */
static inline void recent_change(struct recent *recent, struct recent_entry *entry, size_t size)
{
    if (recent_age(recent, entry->ref) > recent_age(recent, recent->kept.ref))
        recent_save(recent, entry, size);
}

/* NULL if it is gone, or `ref` is 0. */
static inline void *recent_at(const struct recent *recent, uint32_t ref)
{
    uint32_t age = recent_age(recent, ref);
    uint32_t end = recent->end.index;

    if (ref == 0 || age - 1 >= recent->live)
        return NULL;
    return recent->units + (age <= end ? end - age : end + recent->capacity - age);
}

static inline uint32_t *recent_bucket(const struct recent *recent, uint64_t key)
{
    return &recent->buckets[(key * recent->scatter >> 32) * recent->bucket_count >> 32];
}

static inline void *recent_search(const struct recent *recent, uint32_t ref, uint64_t key)
{
    for (struct recent_entry *entry; (entry = recent_at(recent, ref)) && entry->ref == ref;
         ref = entry->next_in_bucket) {
        if (entry->key == key)
            return entry;
    }
    return NULL;
}

/* The newest entry with that key, or NULL. */
static inline void *recent_find(const struct recent *recent, uint64_t key)
{
    return recent_search(recent, *recent_bucket(recent, key), key);
}

/* An entry that gives a ref one more key. */
struct recent_alias {
    struct recent_entry entry;
    uint32_t target;
};

static inline void recent_add_alias(struct recent *recent, uint64_t key, uint32_t target)
{
    ((struct recent_alias *)recent_add(recent, key, sizeof(struct recent_alias)))->target = target;
}

/* The target of the newest alias with that key, or 0. */
static inline uint32_t recent_resolve(const struct recent *recent, uint64_t key)
{
    const struct recent_alias *alias = recent_find(recent, key);

    return alias ? alias->target : 0;
}

/* A list of refs, newest first, that ends where its cells are gone. */
struct recent_cell {
    uint32_t target;
    uint32_t next;
};

static inline void recent_push(struct recent *recent, uint32_t *list, uint32_t target)
{
    struct recent_cell cell = {target, *list};

    *(struct recent_cell *)recent_add_room(recent, sizeof cell, list) = cell;
}

#define RECENT_FOR_EACH_CELL(cell, recent, list)                                                   \
    for (const struct recent_cell *cell = recent_at(recent, list); cell;                           \
         (cell) = recent_at(recent, (cell)->next))

#endif
