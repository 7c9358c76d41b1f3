#include "judge.h"

#include "notice.h"

enum {
    SHORTEST_MEMORY_MS = 60000,
    GIVE_UP_MS = 7 * 86400000, /* On a key that fires for lack of events. */
    NOT_WELL = -1,
};

static int64_t silent_from(const struct watch *watch, const struct key *key)
{
    return timeline_past_excuse(&watch->timeline, key->history.latest + watch->rule.silence);
}

/* Too few events mean nothing until a whole window has been watched. */
static int64_t watched_from(const struct watch *watch, const struct key *key, int64_t time)
{
    if (!watch->rule.holds_when_empty || key_fires(key))
        return time;
    return timeline_past_excuse(&watch->timeline,
                                MAX(time, key->history.first + watch->rule.shape.length));
}

static int64_t given_up_from(const struct watch *watch, const struct key *key)
{
    const struct rule *rule = &watch->rule;

    return key->history.latest + GIVE_UP_MS + rule->silence + rule->shape.length +
           rule->resolve_after;
}

static enum condition condition_at(const struct watch *watch, const struct key *key, int64_t time,
                                   const struct view *view)
{
    const struct rule *rule = &watch->rule;

    if (rule->silence > 0 && time >= silent_from(watch, key))
        return CONDITION_SILENT;
    if (time >= watched_from(watch, key, time) &&
        measures_hold(watch->host, &rule->measures, &view->totals))
        return CONDITION_HOLDS;
    return CONDITION_WELL;
}

static void consider(int64_t *next, int64_t after, int64_t time)
{
    if (time > after)
        *next = MIN(*next, time);
}

static int64_t next_change(const struct watch *watch, const struct key *key, int64_t time,
                           const struct view *view)
{
    const struct rule *rule = &watch->rule;
    int64_t well_since = key->alarm->standing.well_since;
    int64_t next = given_up_from(watch, key);

    if (rule->silence > 0)
        consider(&next, time, silent_from(watch, key));
    if (view->first < view->end)
        consider(&next, time,
                 window_slice(&key->window, &rule->shape, view->first)->time + rule->shape.length);
    if (key_fires(key) && well_since != NOT_WELL)
        consider(&next, time, well_since + rule->resolve_after);
    consider(&next, time, watched_from(watch, key, time));
    return next;
}

static int64_t age_of(const struct key *key, int64_t time)
{
    return key->history.seen + (time - key->history.latest);
}

/* Most events only put the next look off. Then the key keeps its place until it comes up. */
static void plan(struct watch *watch, struct key *key)
{
    int64_t due = age_of(key, key->alarm->standing.next);
    struct appointment *appointment = &key->alarm->appointment;

    if (!appointment->place || due < appointment->time)
        agenda_book(&watch->keys.agenda, appointment, due);
    watch->next_chore = MIN(watch->next_chore, due);
}

void judge_name_key(struct watch *watch, struct key *key, const struct posting *posting)
{
    struct naming naming =
        posting_name(posting, watch->host, &watch->rule.grouping, key->history.episode);

    keys_add_alarm(key, naming.scope, naming.name, naming.fields);
}

static void fire(struct watch *watch, struct key *key, enum condition condition, int64_t time,
                 const struct view *view)
{
    struct counters totals = view_totals_with_peaks(view, &key->window, &watch->rule.shape);

    key->alarm->standing.since = time;
    key->alarm->standing.well_since = NOT_WELL;
    keys_set_condition(&watch->keys, key, condition,
                       notice_message(watch, key, condition, &totals));
    notice_emit_fired(watch, key);
}

static void resolve(struct watch *watch, struct key *key, int64_t time, const char *why)
{
    notice_emit_resolved(watch, key, time, why);
    key->history.episode++;
    keys_set_condition(&watch->keys, key, CONDITION_WELL, NULL);
    if (!rule_watches_absence(&watch->rule))
        keys_remove_alarm(&watch->keys, key);
}

static void forget(struct watch *watch, struct key *key, int64_t time, const char *why)
{
    if (key_fires(key))
        notice_emit_resolved(watch, key, time, why);
    keys_remove(&watch->keys, key);
}

/* The key has an alarm, and may lose it. */
static void judge_at(struct watch *watch, struct key *key, int64_t time)
{
    struct standing *standing = &key->alarm->standing;
    struct view view;

    view_start(&view, &key->window, &watch->rule.shape, time);
    enum condition condition = condition_at(watch, key, time, &view);

    keys_note_change(&watch->keys, key, INT64_MAX);
    if (condition != CONDITION_WELL && key_fires(key) && condition != standing->condition)
        resolve(watch, key, time, "it now fires for another reason");
    if (condition != CONDITION_WELL && !key_fires(key))
        fire(watch, key, condition, time, &view);
    if (condition != CONDITION_WELL)
        standing->well_since = NOT_WELL;
    else if (standing->well_since == NOT_WELL)
        standing->well_since = time;
    if (key_fires(key) && condition == CONDITION_WELL &&
        time >= standing->well_since + watch->rule.resolve_after)
        resolve(watch, key, time, NULL);
    if (!key->alarm)
        return;
    standing->judged = time;
    standing->next = next_change(watch, key, time, &view);
    plan(watch, key);
}

/* Tries each window that has the changed slice, and is still whole. */
static void fire_if_any_window_holds(struct watch *watch, struct key *key,
                                     const struct posting *posting, int64_t time)
{
    const struct shape *shape = &watch->rule.shape;
    const struct window *window = &key->window;
    size_t first = window_find(window, shape, MAX(time, key->history.latest - shape->length));
    struct view view;

    for (size_t i = first; i < window->count; i++) {
        int64_t end = window_slice(window, shape, i)->time;

        if (end >= time + shape->length + shape->step)
            return;
        if (i == first)
            view_start(&view, window, shape, end);
        else
            view_move(&view, window, shape, end);
        if (condition_at(watch, key, end, &view) == CONDITION_HOLDS) {
            if (!key->alarm)
                judge_name_key(watch, key, posting);
            fire(watch, key, CONDITION_HOLDS, end, &view);
            return;
        }
    }
}

void judge_change(struct watch *watch, struct key *key, const struct posting *posting, int64_t time)
{
    if (!key_fires(key) && !watch->rule.holds_when_empty)
        fire_if_any_window_holds(watch, key, posting, time);
    if (key->alarm)
        judge_at(watch, key, MAX(key->history.latest, key->alarm->standing.judged));
}

void judge_up_to(struct watch *watch, struct key *key, int64_t time)
{
    int64_t last = MIN(time, given_up_from(watch, key)) - 1;

    while (key->alarm && key->alarm->standing.next <= last)
        judge_at(watch, key, key->alarm->standing.next);
    if (key->alarm)
        key->alarm->standing.judged = time;
}

static void look_again(struct watch *watch, struct key *key)
{
    int64_t next = key->alarm->standing.next;

    if (age_of(key, next) > key->alarm->appointment.time)
        agenda_book(&watch->keys.agenda, &key->alarm->appointment, age_of(key, next));
    else if (next >= given_up_from(watch, key))
        forget(watch, key, next, "it has had no event for over a week, and is forgotten");
    else
        judge_at(watch, key, next);
}

/* An alarm waits until its time is past, since an event of just that time may be next. */
void judge_chores(struct watch *watch)
{
    int64_t memory = MAX(2 * watch->rule.shape.length, SHORTEST_MEMORY_MS);
    int64_t age = watch->timeline.age;
    const struct appointment *first;
    struct key *key;

    while ((first = agenda_first(&watch->keys.agenda)) && first->time < age)
        look_again(watch, first->key);
    watch->next_chore = MIN(first ? first->time : INT64_MAX, age + watch->rule.shape.step);
    while ((key = keys_oldest(&watch->keys)) && !key->alarm && key->history.seen + memory < age)
        keys_remove(&watch->keys, key);
}

void judge_make_room(struct watch *watch)
{
    struct key *key = keys_oldest(&watch->keys);

    if (!key)
        key = agenda_first(&watch->keys.agenda)->key;
    forget(watch, key, key->history.latest, "it is forgotten, since max_keys keys are firing");
    watch->crowded_out++;
}

static void review(struct watch *watch, struct key *key)
{
    static const char why[] = "its rule has changed";
    int64_t time = key->history.latest + (watch->timeline.age - key->history.seen);
    struct view view;

    if (watch->saved_layout != watch->rule.layout) {
        forget(watch, key, time, why);
        return;
    }
    if (!key->alarm)
        return;
    view_start(&view, &key->window, &watch->rule.shape, time);
    if (watch->saved_edition != watch->rule.edition && key_fires(key) &&
        condition_at(watch, key, time, &view) == CONDITION_WELL)
        resolve(watch, key, time, why);
    if (key->alarm)
        judge_at(watch, key, MAX(key->history.latest, key->alarm->standing.judged));
}

void judge_resume(struct watch *watch)
{
    g_autofree void **all = g_hash_table_get_keys_as_array(watch->keys.by_id, NULL);

    if (*all && watch->saved_layout != watch->rule.layout)
        watch->host->log(watch->host, "it counts other things now, so its windows start empty");
    if (watch->saved_edition != watch->rule.edition)
        watch->needs_whole_save = true;
    for (void **key = all; *key; key++)
        review(watch, *key);
    while (g_hash_table_size(watch->keys.by_id) > watch->rule.max_keys)
        judge_make_room(watch);
}
