/* Memory that the host shares with one worker. It outlives a crash, so the host
 * can tell what the worker was doing. */
#ifndef HOST_WORKER_CONTROL_H
#define HOST_WORKER_CONTROL_H

#include "journal/cursor.h"
#include "journal/subscription.h"
#include "sandbox/enter.h"
#include "worker/crash_trace.h"

#include <stdatomic.h>
#include <sys/types.h>

enum worker_job {
    JOB_DELIVER,
    JOB_CHECK,    /* Load the plugin and validate its options. */
    JOB_DESCRIBE, /* Load the plugin and report its descriptor. */
    JOB_BACKUP,   /* Have the plugin copy the files that it keeps itself. */
};

/* Whose code is running. The timeout applies to all but the host's. */
enum phase {
    PHASE_HOST,
    PHASE_LOAD,
    PHASE_CHECK,
    PHASE_INIT,
    PHASE_HANDLER,
    PHASE_FLUSH,
    PHASE_CALLBACK,
    PHASE_FINI,
    PHASE_OUTPUT, /* The host writes for it, to a pipe or a terminal. */
    PHASES,
};

/* Bits of control.requests. */
enum {
    REQUEST_HURRY = 1,    /* Commit as soon as there is nothing more to read. */
    REQUEST_STOP = 2,     /* Commit and end. */
    REQUEST_FINISH = 4,   /* With REQUEST_STOP: it is not about to start again. */
    REQUEST_BEGIN = 8,    /* Its trial is over: deliver. */
    REQUEST_DISCARD = 16, /* The host has given this thread up: store nothing. */
};

/* The search for an event that kills its worker. */
struct search {
    uint64_t suspect;        /* This event gets a commit of its own. */
    uint64_t condemned;      /* This one is set aside without being delivered. */
    uint64_t single_commits; /* So many events go one to a commit. */
};

/* Fixed before the worker starts. Descriptors have the same numbers on both sides. */
struct orders {
    enum worker_job job;
    pid_t host;
    int link_fd;
    int image_fd; /* A private copy of the plugin's file. */
    int journal_fd;
    int journal_shared_fd;
    int lock_fd; /* Held, so that a new daemon waits for the old one's workers. */
    struct cursor_files files;
    struct search search;
    struct confinement confinement;
    uint64_t next_seq; /* The journal's. */
    bool on_trial;     /* After init it waits, and stores nothing before REQUEST_BEGIN. */
    int backup_fd;     /* The folder for JOB_BACKUP. */
    int print_fd;      /* A pipe to the log, if it is above stderr. */
    bool log_is_json;
    char timezone[256]; /* Empty if it is not set. */
};

struct control {
    struct orders orders;
    struct subscription subscription;

    /* From the host, which then rings the subscription's bell. */
    _Atomic uint32_t requests;
    _Atomic uint64_t questions; /* How many LINK_QUESTION it has sent. */

    /* From the worker. */
    _Atomic uint64_t beat; /* Changes with each change of phase. */
    _Atomic uint32_t phase;
    _Atomic uint32_t kinds;     /* Those that it has handlers for. */
    _Atomic uint64_t acked_seq; /* Events before this one need never come again. */
    _Atomic uint64_t handled;   /* As of `acked_seq`. */
    _Atomic uint64_t failed;
    _Atomic uint64_t aside_count;

    /* From the worker, and read only once it has ended. */
    uint64_t seq; /* The last event that it handed over, and its type. */
    char type[64];
    uint8_t hops;
    uint64_t uncommitted;
    uint64_t single_commits; /* What is left of the search's. */
    struct crash_trace crash_trace;
};

/* Tells the host whose code runs, and starts the timeout afresh. */
static inline void control_set_phase(struct control *control, enum phase phase)
{
    uint64_t beat = atomic_load_explicit(&control->beat, memory_order_relaxed);

    atomic_store_explicit(&control->beat, beat + 1, memory_order_relaxed);
    atomic_store_explicit(&control->phase, phase, memory_order_relaxed);
}

/* Adds to `requests`, and wakes the worker. */
void control_request(struct control *control, uint32_t requests);

/* `acked_seq`, or a later one that the worker has slept past. */
uint64_t control_acked_seq(const struct control *control);

/* Makes this the event that reports name. */
void control_name_event(struct control *control, const struct event *event);

/* "in its handler for TYPE seq 7", "in init" and so on. Free it. */
char *control_describe(const struct control *control, enum phase phase);

#endif
