#include "count.h"

#include "common/clock.h"
#include "judge.h"

static struct key *add_key(struct watch *watch, const struct change *change, int64_t time)
{
    if (g_hash_table_size(watch->keys.by_id) >= watch->rule.max_keys)
        judge_make_room(watch);
    struct history history = {.id = change->now.id,
                              .episode = change_episode(change),
                              .first = time,
                              .latest = time,
                              .seen = watch->timeline.age};
    struct key *key = keys_add(&watch->keys, history);

    keys_note_change(&watch->keys, key, 0);
    if (rule_watches_absence(&watch->rule))
        judge_name_key(watch, key, &change->now);
    return key;
}

static void set_latest(struct watch *watch, struct key *key, int64_t time)
{
    key->history.latest = time;
    key->history.seen = watch->timeline.age;
    window_drop_old(&key->window, &watch->rule.shape, time);
}

/* The key's times were in a future that is no longer believed. */
static void bring_back(struct watch *watch, struct key *key, int64_t time)
{
    key->window.count = 0;
    key->history.first = time;
    keys_note_change(&watch->keys, key, 0);
    if (key->alarm) {
        key->alarm->standing.judged = time;
        key->alarm->standing.well_since = MIN(key->alarm->standing.well_since, time);
    }
    set_latest(watch, key, time);
}

/* Returns the key, or NULL if the event is too late for it. */
static struct key *add(struct watch *watch, const struct change *change, int64_t time)
{
    const struct posting *posting = &change->now;
    const struct rule *rule = &watch->rule;
    struct key *key = keys_find(&watch->keys, posting->id);

    if (!key) {
        key = add_key(watch, change, time);
    } else if (key->history.latest > watch->timeline.present) {
        bring_back(watch, key, time);
    } else if (time > key->history.latest) {
        judge_up_to(watch, key, time);
        set_latest(watch, key, time);
    } else if (time <= key->history.latest - 2 * rule->shape.length) {
        return NULL;
    }
    if (rule->fire_text)
        window_add(&key->window, &rule->shape, time, &posting->sample);
    keys_note_change(&watch->keys, key, time);
    keys_touch(&watch->keys, key);
    return key;
}

/* Returns the key, or NULL if the event is not in its window. */
static struct key *subtract(struct watch *watch, const struct change *change, int64_t time)
{
    struct key *key = keys_find(&watch->keys, change->was.id);

    if (!key)
        return NULL;
    /* An event from the future was counted at the present of that moment. */
    if (change->ts_ns / NS_PER_MS > time)
        time = MIN(time, key->history.latest);
    if (!window_subtract(&key->window, &watch->rule.shape, time, &change->was.sample))
        return NULL;
    keys_note_change(&watch->keys, key, time);
    return key;
}

/* Within one key, nothing is judged between an amendment's two forms. */
void count_change(struct watch *watch, const struct change *change)
{
    int64_t time = timeline_place(&watch->timeline, change->ts_ns);

    if (watch->timeline.age > watch->next_chore)
        judge_chores(watch);
    struct key *key = change->was.counts ? subtract(watch, change, time) : NULL;

    if (key && !(change->now.counts && change->now.id == change->was.id))
        judge_change(watch, key, &change->was, time);
    if (!change->now.counts)
        return;
    key = add(watch, change, time);
    if (key)
        judge_change(watch, key, &change->now, time);
    else if (watch->rule.fire_text && !change->is_amendment)
        watch->too_late++;
}
