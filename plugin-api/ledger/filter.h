/* A condition on entries, in the language of `when`. The host parses and runs it. An entry is
 * tested as the event that it was made from, with the agent and the labels that its run adds. */
#ifndef LEDGER_FILTER_H
#define LEDGER_FILTER_H

#include "ledger/grouping.h"

#include <signalbus/host.h>

struct ledger_filter {
    const sb_host *host;
    sb_filter *condition;
    char *text;
    struct grouping reads;  /* Those of its fields that summaries have. */
    bool reads_entries;     /* It has others too, and so is slow. */
    bool reads_all_columns; /* Of those, some that are not in ENTRY_COLUMNS. */
};

/* Refuses a mistake, and by name a field that the ledger does not keep. Of `host`, only the
 * filter_... functions are used. The result is for one thread at a time. */
struct ledger_filter *ledger_filter_new(const sb_host *host, const char *text, GError **error);
void ledger_filter_free(struct ledger_filter *filter);

static inline bool ledger_filter_matches(struct ledger_filter *filter, const sb_event *event)
{
    return filter->host->filter_matches(filter->condition, event);
}

#endif
