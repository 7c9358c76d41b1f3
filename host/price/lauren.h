/* Puts right the usage in lauren-ai's own events, which name no provider.
 *
 * As of lauren-ai 1.6.0, the input count of its OpenAI transport includes cache
 * reads, and that of its Anthropic transport does not. Only the latter counts
 * cache writes, and when it streams it gives 0 for the input. */
#ifndef HOST_PRICE_LAUREN_H
#define HOST_PRICE_LAUREN_H

#include "event/event.h"

/* Takes a ModelCallComplete with a usage, and the name of its price entry, which may be null.
 * It may drop the usage, or set SB_EVENT_USAGE_UNSURE. */
void lauren_correct_usage(struct event *event, sb_str priced_as);

#endif
