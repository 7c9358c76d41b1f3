/* One life of a worker, as the host sees it. For one thread, which must outlive
 * it: a child process dies with the thread that started it. */
#ifndef HOST_SUPERVISE_CHILD_H
#define HOST_SUPERVISE_CHILD_H

#include "sandbox/sandbox.h"
#include "supervise/prints.h"
#include "supervise/resources.h"
#include "worker/control.h"
#include "worker/link.h"
#include "worker/spec.h"

#include <pthread.h>

struct child {
    struct control *control;
    int link_fd;
    pid_t pid; /* 0 for a thread. */
    pthread_t thread;
    clockid_t cpu_clock; /* Of the thread. */
    struct message message;
    struct prints prints;

    int64_t started_ms;
    int64_t timeout_ms;
    uint64_t last_beat;
    int64_t last_beat_ms;
    const char *killed_because;
    bool is_hung; /* A thread that is past its timeout. */
    bool is_abandoned;

    uint64_t memory_limit;
    int64_t next_inspection_ms;
    struct sandbox *sandbox; /* NULL if it has none. */
    const char *replaced; /* A file that only a new sandbox can allow, so this worker should end. */

    enum ending ending;
    char *end_text; /* What happened, unless it ended well. */
};

/* Fills in the orders' link, image and host. `threaded` overrides the spec's isolation.
 * `cancel` may be NULL, and ends the wait for a sandbox. */
bool child_start(struct child *child, const struct spec *spec, struct orders orders, bool threaded,
                 const atomic_bool *cancel, GError **error);

/* Any thread may ask, until child_clear(). */
struct resources child_resources(const struct child *child);

enum child_news {
    CHILD_QUIET,
    CHILD_MESSAGE,
    CHILD_GONE
};

/* Waits for a message, a readable `wake_fd` (-1 for none), or at most `wait_ms`.
 * Kills a process that has been in one callback, or stopped, for longer than the timeout,
 * or that has passed its memory limit. */
enum child_news child_poll(struct child *child, int wake_fd, int wait_ms);

/* Does nothing to a thread. `because` is a constant. */
void child_kill(struct child *child, const char *because);

/* In place of CHILD_GONE, for a thread that has stored nothing: leaves it to itself. */
void child_abandon(struct child *child);

/* After CHILD_GONE: collects it with all that it started, and sets `ending` and `end_text`.
 * Logs its backtrace, if it left one. */
void child_reap(struct child *child, const struct spec *spec);
void child_clear(struct child *child);

/* A job that needs no journal. All but `job` may be left out. */
struct errand {
    enum worker_job job;
    int backup_fd;
    const atomic_bool *cancel; /* Ends it early. */
    int64_t deadline_ms;       /* So does this, unless it is 0. */
    GString *description;      /* Gets the body of LINK_DESCRIPTION. */
    GPtrArray *outputs;        /* Gets a copy of each LINK_OUTPUT's path. */
};

/* Does it in a process, and waits for the result. */
bool child_run_errand(const struct spec *spec, struct errand errand, GError **error);

#endif
