/* Brings what a worker and its children print into the daemon's log, through a pipe. */
#ifndef HOST_SUPERVISE_PRINTS_H
#define HOST_SUPERVISE_PRINTS_H

#include "sandbox/sandbox.h"

#include <glib.h>
#include <stdbool.h>

struct prints {
    int fd;                  /* The end to read; -1 while there is none. */
    char *instance;          /* Whose they are. */
    GString *pending;        /* A line that has not ended yet. */
    struct sandbox *sandbox; /* Theirs, or NULL. */
};

/* Gives the end to write, for the caller to close. False with errno set. */
bool prints_open(struct prints *prints, const char *instance, int *write_fd);

/* Logs the whole lines that are in the pipe. It never waits. */
void prints_read(struct prints *prints);

/* Logs all that is left. These two do nothing if it was not opened. */
void prints_close(struct prints *prints);

#endif
