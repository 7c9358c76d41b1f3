/* The kernel's Landlock: a set of rules, and all that no rule allows is denied.
 * The numbers are given here, since a system's headers may be older than its kernel. */
#ifndef HOST_SANDBOX_LANDLOCK_H
#define HOST_SANDBOX_LANDLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* The versions that can first restrict these. */
enum {
    LANDLOCK_WITH_SIGNALS = 6,      /* Linux 6.12 */
    LANDLOCK_WITH_UNIX_SOCKETS = 9, /* Linux 7.1 */
    LANDLOCK_WITH_UDP = 10,         /* Linux 7.2 */
};

enum path_rights {
    MAY_RUN = 1 << 0,
    MAY_WRITE_FILE = 1 << 1,
    MAY_READ_FILE = 1 << 2,
    MAY_LIST = 1 << 3,
    MAY_REMOVE_FOLDER = 1 << 4,
    MAY_REMOVE_FILE = 1 << 5,
    MAY_MAKE_FOLDER = 1 << 7,
    MAY_MAKE_FILE = 1 << 8,
    MAY_MAKE_PIPE = 1 << 10,
    MAY_MOVE = 1 << 13,
    MAY_TRUNCATE = 1 << 14,
    MAY_USE_SOCKET = 1 << 16,

    MAY_READ = MAY_RUN | MAY_READ_FILE | MAY_LIST,
    /* No symbolic links, with which a plugin could steer the rules of its next start. */
    MAY_WRITE = MAY_READ | MAY_WRITE_FILE | MAY_TRUNCATE | MAY_REMOVE_FOLDER | MAY_REMOVE_FILE |
                MAY_MAKE_FOLDER | MAY_MAKE_FILE | MAY_MAKE_PIPE | MAY_MOVE,
};

enum port_rights {
    MAY_CONNECT_TCP = 1 << 1,
    MAY_BIND_UDP = 1 << 2,
    MAY_SEND_UDP = 1 << 3,
};

/* 0 if the kernel has no Landlock, or it is turned off. */
int landlock_version(void);

/* A descriptor for an empty set, or -1. It takes LANDLOCK_WITH_SIGNALS or later. All of these
 * set errno. */
int landlock_new_rules(int version);

/* For the file that `fd` names, or for all under that folder, whatever becomes of its name. */
bool landlock_allow_path(int rules, int fd, enum path_rights rights);
bool landlock_allow_port(int rules, uint16_t port, enum port_rights rights);

/* Binds the calling thread and all that it starts, for good. */
bool landlock_enter(int rules);

#endif
