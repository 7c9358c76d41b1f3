/* The steps of a backup, while the daemon holds what they need.
 *
 * Each step copies something that is at least as new as what the steps before it
 * copied. So the result is a state that a crash could have left: nothing in it
 * counts an event that its journal never had, and no position is ahead of a file.
 */
#ifndef HOST_BACKUP_BACKUP_H
#define HOST_BACKUP_BACKUP_H

#include "backup/copy.h"
#include "config/section.h"

/* `state` names the state folder and its copy. */

/* 1. All but the journal: followed positions, ids, prices and each instance's cursor. */
bool backup_positions(struct folders state, GError **error);

/* 2. The files that one plugin keeps itself, into a folder of its name in `parent`. */
bool backup_plugin(const struct section *section, const char *parent, GError **error);

/* False if the copy of the state has an instance that is none of `sections`. The config
 * was then edited and not yet reloaded, so step 2 has missed that instance. */
bool backup_check_sections(const char *state, const GPtrArray *sections, GError **error);

/* 3. The journal up to `head`, which is its end after the steps before. */
bool backup_journal(struct folders state, uint64_t head, GError **error);

#endif
