/* A thread that reloads on SIGHUP, so that the main loop never waits for a plugin. */
#ifndef HOST_DAEMON_SIGHUP_H
#define HOST_DAEMON_SIGHUP_H

#include "daemon/daemon.h"

#include <semaphore.h>

struct sighup {
    struct daemon *daemon;
    sem_t received;
    pthread_t thread;
};

bool sighup_start(struct sighup *sighup, struct daemon *daemon, GError **error);

/* Signals that come during a reload lead to one more. */
void sighup_note(struct sighup *sighup);

/* Call it once the daemon is stopping. */
void sighup_stop(struct sighup *sighup);

#endif
