/* All that one instance has. */
#ifndef ALERT_WATCH_H
#define ALERT_WATCH_H

#include "keys.h"
#include "rule.h"
#include "timeline.h"

/* See archive.h. */
struct ahead {
    GQueue changes; /* By time. */
    size_t in_a_row;
    int64_t row_start_ns;   /* The earliest of those. */
    uint64_t votes_against; /* The other events, since there have been any of these. */
};

struct watch {
    const sb_host *host;
    struct rule rule;
    struct timeline timeline;
    struct keys keys;
    struct ahead ahead;
    int64_t next_chore; /* The age before which no alarm is due and no key is to be forgotten. */

    /* Of the rule under which the keys were saved. */
    uint64_t saved_layout;
    uint64_t saved_edition;
    int64_t saved_uptime;
    bool needs_whole_save;

    /* For the log. */
    uint64_t too_late;
    uint64_t crowded_out;
    int64_t logged_uptime;
};

#endif
