#include "keys.h"

struct scope {
    uint64_t id;
    GQueue keys;
};

static void alarm_free(struct alarm *alarm)
{
    if (!alarm)
        return;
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
        .firing = {.older = &keys->firing, .newer = &keys->firing},
        .changed = g_array_new(false, false, sizeof(uint64_t)),
    };
    agenda_init(&keys->agenda);
}

void keys_index_scopes(struct keys *keys)
{
    keys->scopes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void keys_clear(struct keys *keys)
{
    g_hash_table_unref(keys->by_id);
    agenda_clear(&keys->agenda);
    g_clear_pointer(&keys->scopes, g_hash_table_unref);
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

static void join_ring(struct key *head, struct key *key)
{
    leave_ring(key);
    key->older = head->older;
    key->newer = head;
    key->older->newer = key;
    head->older = key;
}

void keys_touch(struct keys *keys, struct key *key)
{
    if (!key_fires(key))
        join_ring(&keys->idle, key);
}

static void start_firing(struct keys *keys, struct key *key)
{
    struct alarm *alarm = key->alarm;

    join_ring(&keys->firing, key);
    keys->firing_count++;
    if (!keys->scopes)
        return;
    struct scope *scope = g_hash_table_lookup(keys->scopes, &alarm->standing.scope);

    if (!scope) {
        scope = g_memdup2(&(struct scope){alarm->standing.scope}, sizeof *scope);
        g_hash_table_add(keys->scopes, scope);
    }
    alarm->in_scope.data = key;
    g_queue_push_tail_link(&scope->keys, &alarm->in_scope);
}

static void stop_firing(struct keys *keys, struct key *key)
{
    struct alarm *alarm = key->alarm;

    alarm->standing.condition = CONDITION_WELL;
    keys->firing_count--;
    if (!keys->scopes)
        return;
    struct scope *scope = g_hash_table_lookup(keys->scopes, &alarm->standing.scope);

    g_queue_unlink(&scope->keys, &alarm->in_scope);
    if (scope->keys.length == 0)
        g_hash_table_remove(keys->scopes, scope);
}

static void drop_alarm(struct keys *keys, struct key *key)
{
    if (key_fires(key))
        stop_firing(keys, key);
    if (key->alarm)
        agenda_cancel(&keys->agenda, &key->alarm->appointment);
    g_clear_pointer(&key->alarm, alarm_free);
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
    drop_alarm(keys, key);
    leave_ring(key);
    g_hash_table_remove(keys->by_id, key);
}

void keys_add_alarm(struct key *key, uint64_t scope, char *name, char *fields)
{
    key->alarm = g_new0(struct alarm, 1);
    key->alarm->standing.scope = scope;
    key->alarm->appointment.key = key;
    key->alarm->name = name;
    key->alarm->fields = fields;
}

void keys_remove_alarm(struct keys *keys, struct key *key)
{
    drop_alarm(keys, key);
    keys_touch(keys, key);
}

void keys_set_condition(struct keys *keys, struct key *key, enum condition condition, char *message)
{
    struct alarm *alarm = key->alarm;

    if (key_fires(key))
        stop_firing(keys, key);
    g_free(alarm->message);
    alarm->message = message;
    alarm->standing.condition = condition;
    if (key_fires(key))
        start_firing(keys, key);
    keys_touch(keys, key);
}

const GList *keys_firing_in(const struct keys *keys, uint64_t scope)
{
    const struct scope *found = g_hash_table_lookup(keys->scopes, &scope);

    return found ? found->keys.head : NULL;
}
