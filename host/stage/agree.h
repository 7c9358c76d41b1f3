/* Whether what two reports say allows them to be one call. Both are of one kind. */
#ifndef HOST_STAGE_AGREE_H
#define HOST_STAGE_AGREE_H

#include "event/event.h"

/* False unless both are model calls with a usage. */
bool agree_in_input(const struct event *a, const struct event *b);
bool agree_in_counts(const struct event *a, const struct event *b);

/* For a span directly under the other. */
bool agree_as_nest(const struct event *a, const struct event *b);

/* For reports that share an id of the provider's, or else a process. */
bool agree_as_copies(const struct event *a, const struct event *b, bool shares_id);

/* Whether it is a model call with neither a usage nor a cost. */
bool call_says_nothing(const struct event *event);

/* Whether `outer` may be a sum that has `inner` in it. Both have a usage. */
bool may_add_up(const struct event *outer, const struct event *inner);

#endif
