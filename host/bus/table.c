/* Changes a bus's handlers, and looks up custom types, as table.h describes. */
#include "table.h"

pthread_mutex_t bus_tables_lock = PTHREAD_MUTEX_INITIALIZER;

const struct bus_list *bus_table_find(const struct bus_table *table, uint64_t version,
                                      struct bus_frame *frame, sb_str type)
{
    const struct bus_index *index = atomic_load_explicit(&table->custom, memory_order_acquire);

    if (!index || !type.ptr)
        return &bus_no_handlers;
    atomic_store_explicit(&frame->index, index, memory_order_release);
    if (!bus_table_is_at(table, version))
        return NULL;

    uint64_t hash = bus_type_hash(type);

    for (uint64_t probe = hash;; probe++) {
        const struct bus_list *list =
            atomic_load_explicit(&index->slots[probe & index->mask], memory_order_acquire);

        if (!list)
            return &bus_no_handlers;
        atomic_store_explicit(&frame->typed, list, memory_order_release);
        if (!bus_table_is_at(table, version))
            return NULL;
        if (bus_list_is_for(list, type, hash))
            return list;
    }
}

static void change_begin(void)
{
    pthread_mutex_lock(&bus_tables_lock);
}

static void change_end(struct bus_table *table)
{
    table->version++;
    bus_retired_sweep(&table->retired);
    pthread_mutex_unlock(&bus_tables_lock);
}

static void list_replace(struct bus_table *table, bus_slot *slot, struct bus_list *list)
{
    struct bus_list *old = atomic_exchange(slot, list);

    if (old && old != list && old != &bus_no_handlers)
        bus_retired_add(&table->retired, &old->block);
}

static void index_replace(struct bus_table *table, struct bus_index *index)
{
    struct bus_index *old = atomic_exchange(&table->custom, index);

    if (old)
        bus_retired_add(&table->retired, &old->block);
}

/* NULL for a custom type that has no handlers. */
__attribute__((nonnull)) static bus_slot *table_slot(struct bus_table *table, sb_str type)
{
    uint32_t kind = bus_kind_of(type);

    if (!type.ptr)
        return &table->any;
    if (kind != SB_KIND_CUSTOM)
        return &table->built_in[kind];
    if (!table->custom)
        return NULL;

    bus_slot *slot = bus_index_slot(table->custom, type, bus_type_hash(type));

    return *slot ? slot : NULL;
}

static bool table_add_type(struct bus_table *table, sb_str type, struct bus_handler handler)
{
    struct bus_index *index = table->custom;

    if (!index || bus_index_is_full(index)) {
        index = bus_index_rebuild(index);
        if (!index)
            return false;
        index_replace(table, index);
    }

    uint64_t hash = bus_type_hash(type);
    struct bus_list *list = bus_list_with(&bus_no_handlers, type, hash, handler);

    if (!list)
        return false;
    *bus_index_slot(index, type, hash) = list;
    index->used++;
    return true;
}

static bool table_append(struct bus_table *table, bus_slot *slot, struct bus_handler handler)
{
    const struct bus_list *old = *slot;
    struct bus_list *list = bus_list_with(old, old->type, old->hash, handler);

    if (list)
        list_replace(table, slot, list);
    return list != NULL;
}

bool bus_table_add(struct bus_table *table, sb_str type, struct bus_handler handler)
{
    change_begin();

    bus_slot *slot = table_slot(table, type);
    bool added = slot ? table_append(table, slot, handler) : table_add_type(table, type, handler);

    change_end(table);
    return added;
}

bool bus_table_remove(struct bus_table *table, sb_str type, struct bus_handler handler)
{
    change_begin();

    bus_slot *slot = table_slot(table, type);
    struct bus_list *list = slot ? bus_list_without(*slot, handler) : &bus_no_handlers;

    if (slot && list)
        list_replace(table, slot, list);
    change_end(table);
    return list != NULL;
}

void bus_table_clear_type(struct bus_table *table, sb_str type)
{
    change_begin();

    bus_slot *slot = table_slot(table, type);

    if (slot)
        list_replace(table, slot, &bus_no_handlers);
    change_end(table);
}

static void table_retire_all(struct bus_table *table)
{
    struct bus_index *index = table->custom;

    list_replace(table, &table->any, &bus_no_handlers);
    for (uint32_t kind = 0; kind < BUS_KINDS; kind++)
        list_replace(table, &table->built_in[kind], &bus_no_handlers);
    for (size_t i = 0; index && i <= index->mask; i++)
        if (index->slots[i])
            list_replace(table, &index->slots[i], &bus_no_handlers);
    index_replace(table, NULL);
}

void bus_table_clear_all(struct bus_table *table)
{
    change_begin();
    table_retire_all(table);
    change_end(table);
}

void bus_table_init(struct bus_table *table)
{
    *table = (struct bus_table){0};
    table_retire_all(table);
}

void bus_table_destroy(struct bus_table *table)
{
    table_retire_all(table);
    bus_retired_free_all(&table->retired);
}
