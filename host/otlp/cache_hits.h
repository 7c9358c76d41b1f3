/* Tells a reply that came from a framework's or a gateway's own cache. It has the counts of the
 * call that it repeats, and nothing is billed for it. */
#ifndef HOST_OTLP_CACHE_HITS_H
#define HOST_OTLP_CACHE_HITS_H

#include "otlp/step.h"

enum cache_hit {
    HIT_NONE,
    HIT_ALONE,      /* Nothing else reports it, so it can be ignored. */
    HIT_WITH_COPIES /* A copy may not show the cache. Only a call with a cost of 0 overrules it. */
};

/* For a model call, once its usage is read. */
enum cache_hit cache_hit_of(const struct step *step, const struct item *item,
                            struct otlp_request *request);

#endif
