/* What a rule needs of one event or amendment. */
#ifndef ALERT_POSTING_H
#define ALERT_POSTING_H

#include "rule.h"

/* A key in words. */
struct naming {
    uint64_t scope;
    char *name;
    char *fields;
};

/* An event on its way into a window, or out of one. */
struct posting {
    bool counts; /* If not, nothing else is set. */
    uint64_t id;
    const sb_event *event; /* NULL in a copy, which has `naming` instead. */
    struct naming naming;
    struct counters sample;
};

struct change {
    int64_t ts_ns;
    sb_key cause;
    bool is_amendment;
    struct posting was;
    struct posting now;
};

void change_read(struct change *change, const sb_host *host, const struct rule *rule,
                 const sb_event *event);

/* A copy that outlives the event. */
struct change *change_copy(const struct change *change, const sb_host *host,
                           const struct grouping *grouping);
void change_free(void *change);

/* The first episode of a key that this change makes. */
uint64_t change_episode(const struct change *change);

/* Free its two texts. */
struct naming posting_name(const struct posting *posting, const sb_host *host,
                           const struct grouping *grouping, uint64_t episode);

#endif
