/* What a digest says, as read from the ledger. Money is in picodollars. */
#ifndef DIGEST_FIGURES_H
#define DIGEST_FIGURES_H

#include "ledger/comparison.h"

/* What the options ask for. */
struct scope {
    const char *file;
    struct grouping by; /* Each dimension is compared by itself. */
    size_t most_changes;
};

struct named_change {
    const char *by;
    char *name; /* NULL for the calls that have none. */
    sb_total before;
    sb_total now;
};

struct figures {
    GTimeZone *zone;
    enum unit unit;
    struct span span;
    struct change total;
    GArray *changes; /* Of struct named_change: for each dimension, the largest first. */
    GPtrArray *unpriced_models;

    /* The month of the period's last day. */
    struct span month;
    sb_total month_cost; /* Up to the period's end. */
    int64_t rate_days;   /* Seven, or fewer in a young ledger. */
    sb_total daily_rate; /* Over those. */
    sb_total month_end;
};

/* Fills in figures that have their first three members. Clear them also if this fails. */
bool figures_read(struct figures *figures, const struct scope *scope, GError **error);
void figures_clear(struct figures *figures);

#endif
