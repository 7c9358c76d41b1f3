/* One [plugin NAME]: its cursor, and a thread that keeps its worker running.
 *
 * One thread at a time opens, starts, stops and edits an instance. Any thread
 * may ask for its status or put a question to it.
 */
#ifndef HOST_SUPERVISE_INSTANCE_H
#define HOST_SUPERVISE_INSTANCE_H

#include "input/intake.h"
#include "supervise/lifecycle.h"
#include "worker/spec.h"

/* What all instances of a host share. */
struct context {
    struct journal *journal;
    struct intake *intake;
    char *folder; /* Of the instances' own folders; NULL under `run`. */
    int lock_fd;
};

struct instance_status {
    char *name;
    char *last_error; /* NULL if there was none. */
    enum state state;
    pid_t pid; /* 0 if it has no process. */
    uint64_t backlog;
    uint64_t handled;
    uint64_t failed;
    uint64_t set_aside;
    uint64_t lost;
    uint64_t restarts;
    bool troubled; /* A callback has failed, crashed or hung. */
};

struct instance;

/* Takes over `spec`. A new instance stands at the journal's end. */
struct instance *instance_open(const struct context *context, struct spec *spec, GError **error);

/* It must be stopped. */
void instance_close(struct instance *instance);

const struct spec *instance_spec(const struct instance *instance);

/* Gives a stopped instance another spec of the same name, and returns the old one. */
struct spec *instance_swap_spec(struct instance *instance, struct spec *spec);

/* Whether its plugin has ever started under this name and state folder. */
bool instance_has_history(const struct instance *instance);

/* If `strict`, a first worker that cannot start is not tried again. */
void instance_start(struct instance *instance, bool strict);

/* Waits until a strict start has succeeded or failed, and for another until the deadline. */
bool instance_wait_ready(struct instance *instance, int64_t deadline_ms, GError **error);

/* Asks the worker to commit as soon as it has caught up, from now on. */
void instance_hurry(struct instance *instance);

/* Asks the worker to commit and end, and kills it at the deadline. `finished`
 * is for the plugin's fini. */
void instance_ask_to_stop(struct instance *instance, bool finished, int64_t deadline_ms);

/* False if it has not stopped soon after that deadline, as a hung thread never will. */
bool instance_wait_stopped(struct instance *instance);

/* The status without `name` and `last_error`, so with nothing to free. */
struct instance_status instance_figures(struct instance *instance);

/* Free it with instance_status_clear(). */
struct instance_status instance_status(struct instance *instance);
void instance_status_clear(struct instance_status *status);

#endif
