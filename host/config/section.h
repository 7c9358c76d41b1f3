/* One section of an INI file, as text, with the place of each line. */
#ifndef HOST_CONFIG_SECTION_H
#define HOST_CONFIG_SECTION_H

#include <glib.h>
#include <stdbool.h>

/* Where a key and its value stand, as an editor counts: in characters, from 1. */
struct columns {
    int key;
    int value;      /* After any opening quote. */
    bool is_quoted; /* In double quotes, where each quote of the value was typed as \". */
};

struct entry {
    char *key;   /* As typed; compare it without case. */
    char *value; /* Without quotes and comment; ${VAR} is still in it. */
    int line;
    struct columns columns;
};

/* What a ${file:...} gave when the config was loaded. */
struct file_value {
    char *reference; /* As typed, between "${file:" and "}". */
    char *text;      /* The value, or why there is none. */
    bool is_error;
};

struct section {
    char *kind; /* The header's first word, in lower case. */
    char *name; /* The rest of the header, or "". */
    char *file; /* As the user named it, for messages. */
    int line;
    struct columns columns; /* Of the kind and the name. */
    GPtrArray *entries;
    const char *event_types; /* The config's, which its values may name. Interned. */
    const char *instances;   /* Likewise the names of its plugins, with spaces between. */
    GPtrArray *file_values;  /* They go to a worker too, which thus needs no access to the files. */
};

struct section *section_new(const char *kind, const char *name, const char *file, int line);
void section_free(struct section *section);
struct entry *section_add(struct section *section, const char *key, const char *value, int line);

const struct file_value *section_add_file_value(const struct section *section,
                                                const char *reference, const char *text,
                                                bool is_error);

/* NULL if that file has not been read. */
const struct file_value *section_find_file_value(const struct section *section,
                                                 const char *reference);

/* NULL if the key is not set. */
const struct entry *section_find(const struct section *section, const char *key);

/* Sets "FILE:LINE:COLUMN: [kind name]: MESSAGE" and returns false. The place is the value of `key`
 * if that is set, and otherwise the header's name. After any "KEY: ", a message may start with
 * "column N: " for a character of the expanded value, or with "column N of the key: ". That goes
 * into the place. The header's key is its kind. */
bool section_error(const struct section *section, const char *key, GError **error,
                   const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Makes a path absolute from the folder of the section's file; "-" stays. Free it. */
char *section_path(const struct section *section, const char *path);

/* Whether both say the same, wherever their lines are, and their files did too. */
bool section_equal(const struct section *a, const struct section *b);

/* For sending a section to a worker. */
GBytes *section_pack(const struct section *section);
struct section *section_unpack(GBytes *bytes);

#endif
