/* The table of the daemon's inputs. Each hands its events to the one intake. */
#ifndef HOST_DAEMON_INPUTS_H
#define HOST_DAEMON_INPUTS_H

#include "daemon/daemon.h"

/* Stop them also if this fails. */
bool inputs_start(struct daemon *daemon, struct server_hooks hooks, GError **error);

/* Call it when the daemon has a new policy, or other instances. */
void inputs_reload(struct daemon *daemon);

/* What has come is journalled and answered first, if the journal has room for it. */
void inputs_stop(struct daemon *daemon);

struct input_status {
    const char *name;    /* NULL after the last. */
    const char *address; /* NULL if it has none, or is off. */
    bool is_on;
    uint64_t open; /* Connections, or files. */
    uint64_t accepted;
    uint64_t waiting; /* Requests or pieces for which the journal has no room yet. */
};

struct input_statuses {
    struct input_status of[INPUT_COUNT + 1]; /* By enum input_id. */
};

/* Any thread may call it, from the start of the inputs until they have stopped. */
struct input_statuses inputs_status(struct daemon *daemon, const struct intake_status *intake);

#endif
