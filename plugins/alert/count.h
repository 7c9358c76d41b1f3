/* Takes events and amendments into their keys' windows. */
#ifndef ALERT_COUNT_H
#define ALERT_COUNT_H

#include "posting.h"
#include "watch.h"

void count_change(struct watch *watch, const struct change *change);

#endif
