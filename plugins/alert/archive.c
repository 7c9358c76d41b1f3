#include "archive.h"

#include "common/clock.h"
#include "count.h"

enum {
    MOST_STRAYS_IN_A_ROW = 3,
    MOST_WAITING = 1000,
    VOTES_AGAINST_A_STRAY = 20,
};

/* A step of half the rule's span leaves most of each window as it is. */
static bool is_far_ahead(const struct watch *watch, const struct change *change)
{
    const struct rule *rule = &watch->rule;
    int64_t span = rule->silence > 0 ? MIN(rule->silence, rule->shape.length) : rule->shape.length;

    return change->ts_ns / NS_PER_MS > watch->timeline.present + span / 2;
}

static void count_earliest(struct watch *watch)
{
    struct change *change = g_queue_pop_head(&watch->ahead.changes);

    count_change(watch, change);
    change_free(change);
}

/* It has waited while other events went on, so it shows a clock that is ahead, and no time passes
 * for other keys. */
static void count_earliest_apart(struct watch *watch)
{
    const struct change *change = g_queue_peek_head(&watch->ahead.changes);

    watch->timeline.present = MAX(watch->timeline.present, change->ts_ns / NS_PER_MS);
    count_earliest(watch);
}

static void count_waiting_until(struct watch *watch, int64_t ts_ns)
{
    const GQueue *changes = &watch->ahead.changes;

    while (changes->head && ((const struct change *)changes->head->data)->ts_ns <= ts_ns)
        count_earliest(watch);
}

static void hold(struct watch *watch, const struct change *change)
{
    struct ahead *ahead = &watch->ahead;
    GList *before = ahead->changes.tail;

    if (!before)
        ahead->votes_against = 0;
    while (before && ((const struct change *)before->data)->ts_ns > change->ts_ns)
        before = before->prev;
    g_queue_insert_after(&ahead->changes, before,
                         change_copy(change, watch->host, &watch->rule.grouping));
    if (ahead->in_a_row == 0 || change->ts_ns < ahead->row_start_ns)
        ahead->row_start_ns = change->ts_ns;
    if (ahead->in_a_row == MOST_STRAYS_IN_A_ROW)
        count_earliest(watch);
    else if (ahead->changes.length > MOST_WAITING)
        count_earliest_apart(watch);
    else
        ahead->in_a_row++;
}

/* An event of today or the future is the timeline's business. */
void archive_take(struct watch *watch, const struct change *change)
{
    if (is_far_ahead(watch, change) && timeline_is_past(&watch->timeline, change->ts_ns)) {
        hold(watch, change);
        return;
    }
    watch->ahead.in_a_row = 0;
    watch->ahead.votes_against++;
    count_waiting_until(watch, change->ts_ns);
    count_change(watch, change);
}

static bool is_next_in_order(const struct watch *watch)
{
    const struct ahead *ahead = &watch->ahead;
    const struct change *change = ahead->changes.head->data;

    return !is_far_ahead(watch, change) ||
           (ahead->in_a_row > 0 && change->ts_ns >= ahead->row_start_ns);
}

/* Whether it would end the window of a key that keeps the time of most events. */
static bool is_stray(const struct watch *watch, const struct change *change, int64_t present)
{
    const struct ahead *ahead = &watch->ahead;
    const struct key *key = change->now.counts ? keys_find(&watch->keys, change->now.id) : NULL;

    return key && key->history.latest <= present && ahead->votes_against >= VOTES_AGAINST_A_STRAY;
}

void archive_finish(struct watch *watch)
{
    struct ahead *ahead = &watch->ahead;
    guint strays = 0;

    while (ahead->changes.head && is_next_in_order(watch)) {
        count_earliest(watch);
        if (ahead->in_a_row > 0)
            ahead->in_a_row--;
    }
    int64_t present = watch->timeline.present;

    while (ahead->changes.head) {
        if (is_stray(watch, ahead->changes.head->data, present)) {
            change_free(g_queue_pop_head(&ahead->changes));
            strays++;
        } else {
            count_earliest_apart(watch);
        }
    }
    if (strays > 0)
        watch->host->log(watch->host,
                         "left out %u event%s dated far after the others of the same key", strays,
                         strays == 1 ? "" : "s");
}
