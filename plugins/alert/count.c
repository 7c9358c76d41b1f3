#include "count.h"

#include "common/amendment.h"
#include "common/clock.h"
#include "judge.h"
#include "notice.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* An event on its way into a window, or out of one. */
struct posting {
    const sb_event *event;
    int64_t time;
    uint64_t id;
    struct counters sample;
};

static bool prepare(struct watch *watch, struct posting *posting, const sb_event *event,
                    int64_t time)
{
    if (!event || !grouping_key_of(watch->host, &watch->rule.grouping, event, &posting->id))
        return false;
    posting->event = event;
    posting->time = time;
    measures_sample(watch->host, &watch->rule.measures, event, &posting->sample);
    return true;
}

static struct key *add_key(struct watch *watch, const struct posting *posting, sb_key cause)
{
    if (g_hash_table_size(watch->keys.by_id) >= watch->rule.max_keys)
        judge_make_room(watch);
    struct history history = {.id = posting->id,
                              .episode = XXH3_64bits(&cause, sizeof cause),
                              .first = posting->time,
                              .latest = posting->time,
                              .seen = watch->timeline.age};
    struct key *key = keys_add(&watch->keys, history);

    keys_note_change(&watch->keys, key, 0);
    if (rule_watches_absence(&watch->rule))
        judge_name_key(watch, key, posting->event);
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
static struct key *add(struct watch *watch, const struct posting *posting, sb_key cause)
{
    const struct rule *rule = &watch->rule;
    struct key *key = keys_find(&watch->keys, posting->id);

    if (!key) {
        key = add_key(watch, posting, cause);
    } else if (key->history.latest > watch->timeline.present) {
        bring_back(watch, key, posting->time);
    } else if (posting->time > key->history.latest) {
        judge_up_to(watch, key, posting->time);
        set_latest(watch, key, posting->time);
    } else if (posting->time <= key->history.latest - 2 * rule->shape.length) {
        return NULL;
    }
    if (rule->fire_text)
        window_add(&key->window, &rule->shape, posting->time, &posting->sample);
    keys_note_change(&watch->keys, key, posting->time);
    keys_touch(&watch->keys, key);
    return key;
}

/* Returns the key, or NULL if the event is not in its window. */
static struct key *subtract(struct watch *watch, const struct posting *posting)
{
    struct key *key = keys_find(&watch->keys, posting->id);

    if (!key)
        return NULL;
    /* An event from the future was counted at the present of that moment. */
    bool was_moved = posting->event->ts_ns / NS_PER_MS > posting->time;
    int64_t time = was_moved ? MIN(posting->time, key->history.latest) : posting->time;

    if (!window_subtract(&key->window, &watch->rule.shape, time, &posting->sample))
        return NULL;
    keys_note_change(&watch->keys, key, time);
    return key;
}

/* Within one key, nothing is judged between the two forms. */
static void count_amendment(struct watch *watch, const sb_amendment *amendment, int64_t time)
{
    struct posting was;
    struct posting now;
    bool adds = prepare(watch, &now, amendment->now, time);
    struct key *key = prepare(watch, &was, amendment->was, time) ? subtract(watch, &was) : NULL;

    if (key && !(adds && now.id == was.id))
        judge_change(watch, key, was.event, time);
    key = adds ? add(watch, &now, amendment->base.key) : NULL;
    if (key)
        judge_change(watch, key, now.event, time);
}

static bool is_alert(const sb_event *event)
{
    return event->kind == SB_KIND_CUSTOM && (sb_str_equal(event->type, sb_str_of(ALERT_FIRED)) ||
                                             sb_str_equal(event->type, sb_str_of(ALERT_RESOLVED)));
}

sb_status count_event(const sb_host *host, const sb_event *event, void *user)
{
    struct watch *watch = user;
    const sb_amendment *amendment = event->kind == SB_KIND_AMENDMENT ? (const void *)event : NULL;
    struct posting posting;

    if (watch->rule.takes_all_types && is_alert(event))
        return SB_OK;
    const sb_event *dated = amendment ? amended_event(amendment) : event;
    int64_t time = timeline_place(&watch->timeline, dated->ts_ns, host->durable);

    if (watch->timeline.age > watch->next_chore)
        judge_chores(watch);
    if (amendment) {
        count_amendment(watch, amendment, time);
    } else if (prepare(watch, &posting, event, time)) {
        struct key *key = add(watch, &posting, event->key);

        if (key)
            judge_change(watch, key, event, time);
        else if (watch->rule.fire_text)
            watch->too_late++;
    }
    return SB_OK;
}
