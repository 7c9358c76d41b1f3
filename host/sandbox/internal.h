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
};

/* paths.c */
/* Allows a file, or all in a folder but for private paths below it. It need not exist. */
void paths_allow(struct sandbox *sandbox, const char *path, enum path_rights rights);
void paths_allow_open(struct sandbox *sandbox, int fd, enum path_rights rights);
/* The same for each match of a pattern, which starts with a plain `folder`. */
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
void code_allow_command(struct sandbox *sandbox, const char *command);

/* network.c */
bool network_allow(struct sandbox *sandbox, const char *list, GError **error);

#endif
