/* Finds plugins' files, and reads what they declare without running them. */
#ifndef HOST_CONFIG_PLUGIN_FILES_H
#define HOST_CONFIG_PLUGIN_FILES_H

#include "config/section.h"

/* Whether the value of `use` is a bundled plugin's name, and not a path. */
bool plugin_file_is_bundled(const char *use);

/* The file that `use` names in that section. Free it. */
char *plugin_file_path(const struct section *section, const char *use);

/* What the file declares with SB_EVENT_TYPES, unchecked; "" if it cannot be read. Free it. */
char *plugin_file_event_types(const char *path);

/* The valid declarations of every bundled plugin, since its events may come
 * from another host, and of the plugins in `sections`, which may be NULL. The text is interned. */
const char *plugin_files_event_types(const GPtrArray *sections);

#endif
