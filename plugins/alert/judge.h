/* Decides when a key fires, when that is over, and when the key is forgotten. */
#ifndef ALERT_JUDGE_H
#define ALERT_JUDGE_H

#include "posting.h"
#include "watch.h"

/* Gives the key of `event` an alarm, which knows what the key is called. */
void judge_name_key(struct watch *watch, struct key *key, const struct posting *posting);

/* Call it when `event` has changed the key's slice for `time`. */
void judge_change(struct watch *watch, struct key *key, const struct posting *posting,
                  int64_t time);

/* Call it before the key's own time moves on to `time`. */
void judge_up_to(struct watch *watch, struct key *key, int64_t time);

/* Does what has become due for any key. */
void judge_chores(struct watch *watch);

/* Removes the key that is needed least. */
void judge_make_room(struct watch *watch);

/* Call it once, after the keys are loaded. It ends the alerts that a changed rule would not have.
 */
void judge_resume(struct watch *watch);

#endif
