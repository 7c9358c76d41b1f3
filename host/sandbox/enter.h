/* The worker's side of a sandbox. */
#ifndef HOST_SANDBOX_ENTER_H
#define HOST_SANDBOX_ENTER_H

#include <glib.h>
#include <stdbool.h>

/* What the host has made ready for one worker. */
struct confinement {
    int rules_fd; /* 0 if there is no sandbox. */
    bool allows_udp;
    bool allows_unix_sockets;
    bool ignores_file_modes; /* If it runs as root. The rules still hold. */
};

/* Confines this process, which has one thread, and all that it starts. Closes the descriptor. */
bool sandbox_enter(const struct confinement *confinement, GError **error);

#endif
