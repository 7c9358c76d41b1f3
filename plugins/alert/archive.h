/* Keeps a stray date in an archive from ending every window.
 *
 * An event that is far ahead of the others waits until time gets there: step by step, or because
 * the events after it are ahead too. It then counts as it would have in a sorted archive. */
#ifndef ALERT_ARCHIVE_H
#define ALERT_ARCHIVE_H

#include "posting.h"
#include "watch.h"

/* Counts it now or later. */
void archive_take(struct watch *watch, const struct change *change);

/* Counts those that still wait, unless they are strays that time never reached. */
void archive_finish(struct watch *watch);

#endif
