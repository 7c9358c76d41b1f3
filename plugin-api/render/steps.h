/* A run's steps as a listing. */
#ifndef RENDER_STEPS_H
#define RENDER_STEPS_H

#include "ledger/timeline.h"
#include "render/listing.h"

/* It lives no longer than `timeline`. */
struct listing *listing_of_steps(const struct timeline *timeline, GTimeZone *zone);

#endif
