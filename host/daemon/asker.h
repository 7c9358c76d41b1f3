/* Plugins know events by their transformed names, and agents know only their own. So the names in
 * a question, such as the run that asks a budget, go through the transforms too. */
#ifndef HOST_DAEMON_ASKER_H
#define HOST_DAEMON_ASKER_H

#include "input/intake.h"

/* Rewrites `words`, which are as queries_words() makes them. One that names no asker stays. */
void asker_transform(GString *words, struct intake *intake);

#endif
