/* An alert as its section defines it. Times are in milliseconds. */
#ifndef ALERT_RULE_H
#define ALERT_RULE_H

#include "grouping.h"
#include "measure.h"
#include "window.h"

#include <signalbus/plugin.h>

struct rule {
    const char *name;
    struct grouping grouping;
    struct measures measures;
    struct shape shape;
    int64_t silence; /* 0 for none. */
    int64_t resolve_after;
    size_t max_keys;
    bool stops;
    bool takes_all_types;
    bool holds_when_empty; /* As count < 10 does. */

    /* As typed, or NULL. */
    const char *fire_text;
    const char *window_text;
    const char *silence_text;

    uint64_t layout;  /* Equal for rules whose keys and counters mean the same. */
    uint64_t edition; /* Equal if they also fire alike. */
};

extern const sb_option rule_options[];

/* Call rule_clear() in any case. */
sb_status rule_read(const sb_host *host, struct rule *rule);
void rule_clear(const sb_host *host, struct rule *rule);

/* Whether a key can begin to fire with no event at hand. */
static inline bool rule_watches_absence(const struct rule *rule)
{
    return rule->silence > 0 || rule->holds_when_empty;
}

#endif
