/* The keys of one rule, and the orders in which they are needed. Times are in milliseconds:
 * a key's own, but for those that are said to be ages of the timeline. */
#ifndef ALERT_KEYS_H
#define ALERT_KEYS_H

#include "agenda.h"
#include "window.h"

enum condition {
    CONDITION_WELL,
    CONDITION_HOLDS, /* It fires by `fire`. */
    CONDITION_SILENT,
};

/* The numbers of an alarm. They are saved as they are. */
struct standing {
    int64_t condition;
    uint64_t scope;
    int64_t since;      /* When it began to fire. */
    int64_t well_since; /* When the cause went away; -1 while it lasts. */
    int64_t judged;     /* The end of the last window that was looked at. */
    int64_t next;       /* When that may come out otherwise, with no event. */
};

/* Only a key that fires, or may do so without an event, has one. */
struct alarm {
    struct standing standing;
    char *name;
    char *fields;
    char *message; /* NULL unless it fires. */
    struct appointment
        appointment; /* Its time is an age, and no later than that of `standing.next`. */
    GList in_scope;
};

/* The numbers of a key. They are saved as they are. */
struct history {
    uint64_t id;
    uint64_t episode; /* Names its present or next firing. It tells nothing of the key's values. */
    int64_t first;
    int64_t latest;
    int64_t seen; /* The age when `latest` was set. */
};

struct key {
    struct history history;
    struct window window;
    struct alarm *alarm;
    int64_t changed_from; /* Its slices from this time on are unsaved; or UNCHANGED. */
    struct key *older;    /* These two are for `keys.idle` or `keys.firing`. */
    struct key *newer;
};

static const int64_t UNCHANGED = -1;

struct keys {
    GHashTable *by_id;
    struct key idle;   /* Heads a ring of those that do not fire; `newer` is the oldest. */
    struct key firing; /* Likewise, of those that do. */
    size_t firing_count;
    struct agenda agenda; /* Of those with an alarm. */
    GHashTable *scopes;   /* Those that fire, by scope; NULL unless that is asked for. */
    GArray *changed;      /* The ids of those that were changed or removed since the last save. */
};

/* `keys` must not move afterwards. */
void keys_init(struct keys *keys);
/* Call it before there are any, if keys_firing_in() is needed. */
void keys_index_scopes(struct keys *keys);
void keys_clear(struct keys *keys);

struct key *keys_find(const struct keys *keys, uint64_t id);
struct key *keys_add(struct keys *keys, struct history history);
void keys_remove(struct keys *keys, struct key *key);

/* Notes that the key's numbers have changed, and its slices from `from` on. */
void keys_note_change(struct keys *keys, struct key *key, int64_t from);

/* Makes it the last to be forgotten. */
void keys_touch(struct keys *keys, struct key *key);

/* The one that has been idle for longest, or NULL. */
struct key *keys_oldest(const struct keys *keys);

/* The alarm takes the two texts. */
void keys_add_alarm(struct key *key, uint64_t scope, char *name, char *fields);
void keys_remove_alarm(struct keys *keys, struct key *key);

/* The alarm takes `message`, which is NULL for CONDITION_WELL. */
void keys_set_condition(struct keys *keys, struct key *key, enum condition condition,
                        char *message);

/* The keys of this scope that fire, the oldest first. */
const GList *keys_firing_in(const struct keys *keys, uint64_t scope);

static inline bool key_fires(const struct key *key)
{
    return key->alarm && key->alarm->standing.condition != CONDITION_WELL;
}

#endif
