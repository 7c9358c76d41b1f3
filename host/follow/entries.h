/* The stored form of contents, files and settings. A later entry replaces an earlier one. */
#ifndef HOST_FOLLOW_ENTRIES_H
#define HOST_FOLLOW_ENTRIES_H

#include "follow/knowledge.h"

/* Everything, or what is unsaved. */
GVariant *entries_pack(const struct knowledge *known, bool everything);
void entries_unpack(struct knowledge *known, GBytes *packed);

/* Takes the text of version 1, after its first line. False if it is damaged. */
bool entries_parse_old(struct knowledge *known, const char *text);

/* After the last entry: works out what is not stored. */
void entries_link(struct knowledge *known);

#endif
