#include "keys.h"

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

static void alarm_free(struct alarm *alarm)
{
    if (!alarm)
        return;
    g_clear_pointer(&alarm->in_schedule, g_sequence_remove);
    g_clear_pointer(&alarm->in_firing, g_sequence_remove);
    g_free(alarm->name);
    g_free(alarm->fields);
    g_free(alarm->message);
    g_free(alarm);
}

static void key_free(void *data)
{
    struct key *key = data;

    alarm_free(key->alarm);
    g_free(key->window.slices);
    g_free(key);
}

void keys_init(struct keys *keys)
{
    /* A key starts with its id. */
    *keys = (struct keys){
        .by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, key_free, NULL),
        .idle = {.older = &keys->idle, .newer = &keys->idle},
        .schedule = g_sequence_new(NULL),
        .firing = g_sequence_new(NULL),
        .changed = g_array_new(false, false, sizeof(uint64_t)),
    };
}

void keys_clear(struct keys *keys)
{
    g_hash_table_unref(keys->by_id);
    g_sequence_free(keys->schedule);
    g_sequence_free(keys->firing);
    g_array_unref(keys->changed);
}

struct key *keys_find(const struct keys *keys, uint64_t id)
{
    return g_hash_table_lookup(keys->by_id, &id);
}

static void leave_ring(struct key *key)
{
    if (!key->older)
        return;
    key->older->newer = key->newer;
    key->newer->older = key->older;
    key->older = NULL;
}

void keys_touch(struct keys *keys, struct key *key)
{
    leave_ring(key);
    if (key_fires(key))
        return;
    key->older = keys->idle.older;
    key->newer = &keys->idle;
    key->older->newer = key;
    keys->idle.older = key;
}

struct key *keys_oldest(const struct keys *keys)
{
    return keys->idle.newer == &keys->idle ? NULL : keys->idle.newer;
}

void keys_note_change(struct keys *keys, struct key *key, int64_t from)
{
    if (key->changed_from != UNCHANGED) {
        key->changed_from = MIN(key->changed_from, from);
        return;
    }
    g_array_append_val(keys->changed, key->history.id);
    key->changed_from = from;
}

struct key *keys_add(struct keys *keys, struct history history)
{
    struct key *key = g_new(struct key, 1);

    *key = (struct key){history, .changed_from = UNCHANGED};
    g_hash_table_add(keys->by_id, key);
    keys_touch(keys, key);
    return key;
}

void keys_remove(struct keys *keys, struct key *key)
{
    keys_note_change(keys, key, 0);
    leave_ring(key);
    g_hash_table_remove(keys->by_id, key);
}

void keys_add_alarm(struct key *key, uint64_t scope, char *name, char *fields)
{
    key->alarm = g_new0(struct alarm, 1);
    key->alarm->standing.scope = scope;
    key->alarm->name = name;
    key->alarm->fields = fields;
}

void keys_remove_alarm(struct keys *keys, struct key *key)
{
    g_clear_pointer(&key->alarm, alarm_free);
    keys_touch(keys, key);
}

static int by_scope(const void *first, const void *second, void *unused)
{
    const struct standing *a = &((const struct key *)first)->alarm->standing;
    const struct standing *b = &((const struct key *)second)->alarm->standing;

    return a->scope != b->scope ? ORDER_OF(a->scope, b->scope) : ORDER_OF(a->since, b->since);
}

void keys_set_condition(struct keys *keys, struct key *key, enum condition condition, char *message)
{
    struct alarm *alarm = key->alarm;

    g_free(alarm->message);
    alarm->message = message;
    alarm->standing.condition = condition;
    g_clear_pointer(&alarm->in_firing, g_sequence_remove);
    if (condition != CONDITION_WELL)
        alarm->in_firing = g_sequence_insert_sorted(keys->firing, key, by_scope, NULL);
    keys_touch(keys, key);
}

GSequenceIter *keys_firing_from(const struct keys *keys, uint64_t scope)
{
    struct alarm alarm = {.standing = {.scope = scope, .since = -1}};

    return g_sequence_search(keys->firing, &(struct key){.alarm = &alarm}, by_scope, NULL);
}

static int by_due(const void *a, const void *b, void *unused)
{
    return ORDER_OF(((const struct key *)a)->alarm->due, ((const struct key *)b)->alarm->due);
}

void keys_schedule(struct keys *keys, struct key *key, int64_t due)
{
    struct alarm *alarm = key->alarm;

    alarm->due = due;
    if (alarm->in_schedule)
        g_sequence_sort_changed(alarm->in_schedule, by_due, NULL);
    else
        alarm->in_schedule = g_sequence_insert_sorted(keys->schedule, key, by_due, NULL);
}

struct key *keys_first_due(const struct keys *keys)
{
    GSequenceIter *first = g_sequence_get_begin_iter(keys->schedule);

    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}
