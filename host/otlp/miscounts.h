/* Producers that are known to count wrongly. What they send is put right as far as it can be,
 * and is doubted unless the span itself shows that the repair applies. */
#ifndef HOST_OTLP_MISCOUNTS_H
#define HOST_OTLP_MISCOUNTS_H

#include "otlp/step.h"

/* For a model call, once its usage is read. */
void miscount_repair(struct step *step, const struct item *item, struct otlp_request *request);

/* Reads the sum on the span of a run with any of QUIRKS_SUM_ON_RUN as a report of its calls.
 * Its role is ROLE_NONE if there is no sum. */
void miscount_read_sum(struct step *sum, const struct step *run, const struct item *item,
                       struct otlp_request *request);

#endif
