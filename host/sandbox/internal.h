/* Shared by the files that make a sandbox's rules only. */
#ifndef HOST_SANDBOX_INTERNAL_H
#define HOST_SANDBOX_INTERNAL_H

#include "sandbox/landlock.h"
#include "sandbox/sandbox.h"

#include <sys/types.h>

/* A path, and the file that it led to when it was allowed. Zeros if there was none. */
struct watched {
    char *path;
    dev_t device;
    ino_t inode;
};

struct sandbox {
    const struct section *section;
    int version; /* Of the kernel's Landlock. */
    struct confinement confinement;
    int cause; /* Why the first rule that failed did so. */
    bool makes_files;
    char **private_paths;
    GPtrArray *writable_folders; /* With symbolic links resolved. */
    GPtrArray *made;
    GArray *watched;
    GPtrArray *databases; /* Those of the watched paths that SQLite writes. */
    unsigned times_advised;
    GString *connections; /* The items of allow_connect. */
    char *temporary;      /* Its folder for temporary files, or NULL. */
};

static inline bool has_match(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* paths.c */
/* Allows a file, or all in a folder but for private paths below it. It need not exist. */
void paths_allow(struct sandbox *sandbox, const char *path, enum path_rights rights);
void paths_allow_open(struct sandbox *sandbox, int fd, enum path_rights rights);
/* What matches a pattern in a plain `folder`, but for private paths. Free it with g_strfreev. */
char **paths_find(const struct sandbox *sandbox, const char *folder, const char *pattern);
/* Allows reading those. */
void paths_allow_matches(struct sandbox *sandbox, const char *folder, const char *pattern);
/* Allows reading the value of an option with these flags. */
void paths_allow_input(struct sandbox *sandbox, const char *path, uint32_t flags);
/* Likewise writing. Refuses a folder that holds a private path, at the place of `key`. */
bool paths_allow_output(struct sandbox *sandbox, const char *key, const char *path, uint32_t flags,
                        GError **error);
bool paths_is_private(const struct sandbox *sandbox, const char *path);

/* code.c */
void code_allow_system(struct sandbox *sandbox);
void code_allow_library(struct sandbox *sandbox, const char *path);
/* Allows a file or folder that was found beside some code. */
void code_allow_found(struct sandbox *sandbox, const char *path);
/* The command's relative paths start at `folder`. */
void code_allow_command(struct sandbox *sandbox, const char *command, const char *folder);

/* modules.c */
/* `interpreter` is what follows #! in the script, or "". */
void modules_allow(struct sandbox *sandbox, const char *script, const char *interpreter);

/* temporary.c */
void temporary_make(struct sandbox *sandbox);
void temporary_remove(struct sandbox *sandbox);

/* network.c */
bool network_allow(struct sandbox *sandbox, const char *list, GError **error);

#endif
