/* What the journal's subscribers mean for its inputs. */
#ifndef HOST_JOURNAL_SUBSCRIBERS_H
#define HOST_JOURNAL_SUBSCRIBERS_H

#include "journal/journal.h"

/* Whether a reader that works is far behind. An input whose source keeps its events
 * should then wait: by the time that journal_cap refuses them, that reader's
 * backlog has been set aside. */
bool journal_has_slow_reader(struct journal *journal);

#endif
