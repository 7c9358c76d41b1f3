/* One section of an INI file, as text, with the place of each line. */
#ifndef HOST_CONFIG_SECTION_H
#define HOST_CONFIG_SECTION_H

#include <glib.h>
#include <stdbool.h>

struct entry {
    char *key;   /* As typed; compare it without case. */
    char *value; /* Without quotes and comment; ${VAR} is still in it. */
    int line;
};

struct section {
    char *kind; /* The header's first word, in lower case. */
    char *name; /* The rest of the header, or "". */
    char *file; /* As the user named it, for messages. */
    int line;
    GPtrArray *entries;
    const char *event_types; /* The config's, which its values may name. Interned. */
    const char *instances;   /* Likewise the names of its plugins, with spaces between. */
};

struct section *section_new(const char *kind, const char *name, const char *file, int line);
void section_free(struct section *section);
void section_add(struct section *section, const char *key, const char *value, int line);

/* NULL if the key is not set. */
const struct entry *section_find(const struct section *section, const char *key);

/* Sets "FILE:LINE: [kind name]: MESSAGE" and returns false. The line is that of
 * `key` if it is set, and otherwise the header's. */
bool section_error(const struct section *section, const char *key, GError **error,
                   const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Makes a path absolute from the folder of the section's file; "-" stays. Free it. */
char *section_path(const struct section *section, const char *path);

/* Whether both say the same, wherever their lines are. */
bool section_equal(const struct section *a, const struct section *b);

/* For sending a section to a worker. */
GBytes *section_pack(const struct section *section);
struct section *section_unpack(GBytes *bytes);

#endif
