/* A thread that reads the files which `follow` in [host] names, as they grow. */
#ifndef HOST_DAEMON_FOLLOW_H
#define HOST_DAEMON_FOLLOW_H

#include "daemon/daemon.h"

struct follower *follower_start(struct daemon *daemon, GError **error);

/* Takes NULL. */
void follower_stop(struct follower *follower);

#endif
