/* Works out, from the place of each step in its trace, which steps are the same
 * call and which run each call belongs to. For one thread at a time.
 *
 * A request may be turned away after this, so nothing here assumes that an
 * earlier step was journalled, and a request that comes again has the same outcome.
 */
#ifndef HOST_OTLP_TRACES_H
#define HOST_OTLP_TRACES_H

#include "otlp/request.h"
#include "otlp/tree.h"

void traces_settle(struct tree *tree, struct otlp_request *request);

/* Takes a call from the journal. */
void traces_recall(struct tree *tree, const struct event *event);

#endif
