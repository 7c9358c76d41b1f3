/* The keys as the instance's saved state, at the cost of the slices that changed. */
#ifndef ALERT_STATE_H
#define ALERT_STATE_H

#include "watch.h"

/* Call it from `flush`. */
void state_save(struct watch *watch);

/* Fills a watch that has no keys. False if `saved` is of another version, or cut short. */
bool state_load(struct watch *watch, sb_str saved);

#endif
