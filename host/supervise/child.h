/* One life of a worker, as the host sees it. For one thread, which must outlive
 * it: a child process dies with the thread that started it. */
#ifndef HOST_SUPERVISE_CHILD_H
#define HOST_SUPERVISE_CHILD_H

#include "worker/control.h"
#include "worker/link.h"
#include "worker/spec.h"

#include <pthread.h>

struct child {
    struct control *control;
    int link_fd;
    pid_t pid; /* 0 for a thread. */
    pthread_t thread;
    struct message message;

    int64_t started_ms;
    int64_t timeout_ms;
    uint64_t last_beat;
    int64_t last_beat_ms;
    const char *killed_because;

    enum ending ending;
    char *end_text; /* What happened, unless it ended well. */
};

/* Fills in the orders' link, image and host. `threaded` overrides the spec's isolation. */
bool child_start(struct child *child, const struct spec *spec, struct orders orders, bool threaded,
                 GError **error);

enum child_news {
    CHILD_QUIET,
    CHILD_MESSAGE,
    CHILD_GONE
};

/* Waits for a message, a readable `wake_fd` (-1 for none), or at most `wait_ms`.
 * Kills a process whose callback has run past the timeout. */
enum child_news child_poll(struct child *child, int wake_fd, int wait_ms);

/* Does nothing to a thread. `because` is a constant. */
void child_kill(struct child *child, const char *because);

/* After CHILD_GONE: collects it with all that it started, and sets `ending` and `end_text`. */
void child_reap(struct child *child);
void child_clear(struct child *child);

/* Does a job that needs no journal, in a process. `reply`, unless NULL, gets the
 * body of its LINK_DESCRIPTION. */
bool child_inspect(const struct spec *spec, enum worker_job job, GString *reply, GError **error);

#endif
