/* Finds the dearer units that a usage is silent about.
 *
 * 1,000 output tokens of an image model may be text or, at ten times the rate, images. Only a
 * usage that breaks its output down tells which. */
#ifndef HOST_PRICE_BREAKDOWN_H
#define HOST_PRICE_BREAKDOWN_H

#include "price/bill.h"

/* A unit that costs more than the wider one that was counted, and of which the usage does not say
 * how much there was. NULL if there is none. */
const struct unit *breakdown_missing(const struct terms *terms, const sb_usage *usage);

#endif
