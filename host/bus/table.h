/* Which handlers a bus has. Changes take a lock; readers take none.
 *
 * A change replaces a pointer, retires what it pointed to, and raises `version`.
 * A reader notes `version`, puts each pointer that it loads into its frame, and
 * follows it only if `version` is then still the same. By the fence, either the
 * sweep sees the pointer in the frame or the reader sees the new version. */
#ifndef BUS_TABLE_H
#define BUS_TABLE_H

#include "fence.h"
#include "frame.h"
#include "index.h"
#include "kind.h"

struct bus_table {
    _Atomic uint64_t version;
    bus_slot any;
    bus_slot built_in[BUS_KINDS];
    struct bus_index *_Atomic custom; /* NULL until there is a custom type. */
    struct bus_retired retired;
};

/* One lock for the changes of all buses, so that fork can take it. It comes
 * before bus_frames_lock. */
extern pthread_mutex_t bus_tables_lock;

void bus_table_init(struct bus_table *table);
void bus_table_destroy(struct bus_table *table);

/* A null `type` means the handlers of every type. False if memory runs out. */
bool bus_table_add(struct bus_table *table, sb_str type, struct bus_handler handler);
bool bus_table_remove(struct bus_table *table, sb_str type, struct bus_handler handler);

void bus_table_clear_type(struct bus_table *table, sb_str type);
void bus_table_clear_all(struct bus_table *table);

/* The handlers of one emit: `typed`, then `any`. */
struct bus_lists {
    const struct bus_list *typed;
    const struct bus_list *any;
};

static inline bool bus_table_is_at(const struct bus_table *table, uint64_t version)
{
    bus_fence_light();
    return atomic_load_explicit(&table->version, memory_order_acquire) == version;
}

/* The custom type's list, or NULL if the table has left `version`. */
const struct bus_list *bus_table_find(const struct bus_table *table, uint64_t version,
                                      struct bus_frame *frame, sb_str type);

/* The lists for a built-in `kind` or else for `type`, as they were at one
 * moment. They live until `frame` is used again. */
static inline struct bus_lists bus_table_read(const struct bus_table *table,
                                              struct bus_frame *frame, uint32_t kind,
                                              const sb_str *type)
{
    for (;;) {
        uint64_t version = atomic_load_explicit(&table->version, memory_order_acquire);
        struct bus_lists lists = {
            .typed = bus_kind_is_built_in(kind)
                         ? atomic_load_explicit(&table->built_in[kind], memory_order_acquire)
                         : bus_table_find(table, version, frame, *type),
            .any = atomic_load_explicit(&table->any, memory_order_acquire),
        };

        atomic_store_explicit(&frame->typed, lists.typed, memory_order_release);
        atomic_store_explicit(&frame->any, lists.any, memory_order_release);
        if (__builtin_expect(bus_table_is_at(table, version), 1))
            return lists;
    }
}

#endif
