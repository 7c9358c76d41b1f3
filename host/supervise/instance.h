/* One [plugin NAME]: its cursor, and a thread that keeps its worker running.
 *
 * One thread at a time opens, starts, stops and edits an instance. Any thread
 * may ask for its status or put a question to it.
 */
#ifndef HOST_SUPERVISE_INSTANCE_H
#define HOST_SUPERVISE_INSTANCE_H

#include "input/intake.h"
#include "supervise/lifecycle.h"
#include "supervise/page_folders.h"
#include "supervise/resources.h"
#include "worker/spec.h"

/* What all instances of a host share. */
struct context {
    struct journal *journal;
    struct intake *intake;
    char *folder; /* Of the instances' own folders; NULL under `run`. */
    int lock_fd;
    struct page_folders *page_folders; /* NULL under `run`. */
    atomic_bool stopping;              /* Ends each wait for a start. */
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
    struct resources resources; /* Of its present worker. */
    bool troubled;              /* A callback has failed, crashed or hung. */
};

struct instance;

/* Takes over `spec`. A new instance stands at the journal's end. With `may_wait`, a folder
 * that is there and cannot be opened is no error: each try to start a worker tries it again. */
struct instance *instance_open(const struct context *context, struct spec *spec, bool may_wait,
                               GError **error);

/* It must be stopped. */
void instance_close(struct instance *instance);

/* Closes it, and deletes its folder if instance_open() has made that. */
void instance_discard(struct instance *instance);

const struct spec *instance_spec(const struct instance *instance);

/* Gives a stopped instance another spec, and returns the old one. */
struct spec *instance_swap_spec(struct instance *instance, struct spec *spec);

/* Any thread may ask. The name changes with instance_take_name(), not with the spec. */
bool instance_has_name(struct instance *instance, const char *name);

/* Renames the instance and its folder. */
bool instance_take_name(struct instance *instance, const char *name, GError **error);

/* Adds a copy of each path that its workers have opened to write. */
void instance_add_outputs(struct instance *instance, GPtrArray *paths);

/* Whether its plugin has ever started with this state. */
bool instance_has_history(const struct instance *instance);

/* Whether, when it was opened, its section differed from the one that it last ran with. */
bool instance_is_edited(const struct instance *instance);

enum start_mode {
    START_PATIENT, /* A worker that cannot start is tried again. */
    START_STRICT,  /* If the first cannot start, that is the end. */
    START_TRIAL,   /* Strict, and it stores nothing before instance_confirm(). */
};

void instance_start(struct instance *instance, enum start_mode mode);
void instance_confirm(struct instance *instance);

/* Takes back a request to stop, or starts it again if it has stopped. */
void instance_resume(struct instance *instance);

/* Waits until a strict start or a trial has succeeded or failed, and for another until
 * the deadline. */
bool instance_wait_ready(struct instance *instance, int64_t deadline_ms, GError **error);

/* Asks the worker to commit as soon as it has caught up, from now on. */
void instance_hurry(struct instance *instance);

/* Asks the worker to commit and end, and kills it at the deadline. `finished`
 * is for the plugin's fini. */
void instance_ask_to_stop(struct instance *instance, bool finished, int64_t deadline_ms);

/* False if it has not stopped soon after that deadline, as a hung thread never will. */
bool instance_wait_stopped(struct instance *instance);

/* The status without `name`, `last_error` and `resources`, so with nothing to free. */
struct instance_status instance_figures(struct instance *instance);

/* The first event of its backlog, or else the next of the journal. */
uint64_t instance_position(struct instance *instance);

/* Free it with instance_status_clear(). */
struct instance_status instance_status(struct instance *instance);
void instance_status_clear(struct instance_status *status);

#endif
