/* Shared by the worker's own files only. */
#ifndef HOST_WORKER_INTERNAL_H
#define HOST_WORKER_INTERNAL_H

#include "event/read.h"
#include "expr/filter.h"
#include "journal/reader.h"
#include "worker/link.h"
#include "worker/spec.h"
#include "worker/worker.h"

#include <signalbus/bus.h>
#include <signalbus/plugin.h>

/* The event that is being delivered. */
struct delivery {
    struct event *event; /* NULL between events. */
    uint32_t emits;
    uint32_t handlers_done;
    bool failed;
};

struct worker {
    sb_host api; /* First, so that the plugin's `host` leads back here. */
    struct control *control;
    struct orders orders;
    struct message message;

    /* The plugin and its options. */
    struct spec *spec;
    sb_plugin plugin;
    GArray *options;
    struct settings *settings;
    char **types; /* Of the option "on"; NULL for all. */
    struct filter *when;
    void *user;

    /* What the plugin has asked for. */
    sb_bus *bus;
    GHashTable *bindings;
    uint32_t kinds;
    uint64_t topics;
    GPtrArray *fields;
    GPtrArray *templates;
    GPtrArray *files;
    GArray *timers;
    GHashTable *responders;

    /* For the current callback. */
    struct delivery delivery;
    GString *cause;
    int64_t retry_after_ms;
    struct scratch *scratch;
    GString *json;
    GString *rendered;
    struct event_reader emit_reader;
    const struct question *question;
    GString *answer;

    /* Where it stands, and what the next commit will store. */
    const struct journal_shared *journal;
    struct reader reader;
    struct reader aside_reader;
    struct cursor committed;
    struct progress progress;
    GBytes *state;
    GString *emits;
    GString *aside;
    GHashTable *late_failures;
    bool needs_flush; /* A callback has run since the last flush. */
    bool unsettled;   /* A crash now would undo something. */
    bool bulky;       /* A buffer should be written out. */
    uint64_t wanted_events;
    int64_t rested_us;
    int64_t next_commit_ms;
    int64_t next_timer_ms;
    GQueue questions;
    uint64_t questions_read;

    /* Set when the worker has to end. */
    bool interrupted; /* While it was waiting to retry, */
    bool torn;        /* and with work half done, which must not be committed. */
    enum ending ending;
    GError *error;
};

static inline struct worker *worker_of(const sb_host *host)
{
    return (struct worker *)host;
}

static inline void worker_enter(struct worker *worker, enum phase phase)
{
    struct control *control = worker->control;
    uint64_t beat = atomic_load_explicit(&control->beat, memory_order_relaxed);

    atomic_store_explicit(&control->beat, beat + 1, memory_order_relaxed);
    atomic_store_explicit(&control->phase, phase, memory_order_relaxed);
}

/* Enters a callback of the plugin. */
static inline void worker_call(struct worker *worker, enum phase phase)
{
    worker->cause->str[worker->cause->len = 0] = '\0';
    worker_enter(worker, phase);
}

static inline bool worker_should_stop(const struct worker *worker)
{
    return worker->error || worker->interrupted ||
           atomic_load_explicit(&worker->control->requests, memory_order_relaxed) & REQUEST_STOP;
}

/* plugin.c */
bool plugin_load(struct worker *worker, GError **error);
bool plugin_configure(struct worker *worker, GError **error);
bool plugin_init(struct worker *worker, GError **error);
GBytes *plugin_describe(const struct worker *worker);

/* api.c */
void api_init(struct worker *worker);
void api_clear(struct worker *worker);

/* handlers.c */
void handlers_init(struct worker *worker);
void handlers_clear(struct worker *worker);

/* emit.c */
void emit_init(struct worker *worker);
void emit_clear(struct worker *worker);
bool emit_send(struct worker *worker, GError **error);

/* files.c */
void files_init(struct worker *worker);
void files_clear(struct worker *worker);
/* Notes, and goes back to, how much is buffered. */
void files_remember(struct worker *worker);
void files_forget_since(struct worker *worker);
bool files_write_out(struct worker *worker, GError **error);
/* Makes what was written durable, and marks it in `committed`. */
bool files_sync(struct worker *worker, GError **error);
/* Cuts off what was written since the last commit. */
void files_roll_back(struct worker *worker);

/* callbacks.c */
void callbacks_init(struct worker *worker);
void callbacks_clear(struct worker *worker);
char *callbacks_paths(const struct worker *worker);
/* Runs the timers that are due and answers the questions that can be answered. */
void callbacks_run(struct worker *worker, int64_t now_ms);
/* Queues `worker->message`, a LINK_QUESTION. */
void callbacks_queue_question(struct worker *worker);

/* failure.c */
/* Tells the host that the callback of `phase` returned a failure. */
void failure_report(struct worker *worker, enum link_type type, enum phase phase);
char *failure_describe(const struct worker *worker, const char *verb, enum phase phase);
struct retrying {
    int tries;
    int64_t since_ms;
};
/* Waits before the next try. False if the worker must stop instead. */
bool failure_wait(struct worker *worker, struct retrying *retrying, enum phase phase);
void failure_resumed(struct worker *worker, const struct retrying *retrying);

/* commit.c */
/* Flushes the plugin and commits. False if the worker has to end. */
bool commit(struct worker *worker);
/* Commits without a flush. */
bool commit_store(struct worker *worker);
void commit_publish_acked(struct worker *worker);
void commit_set_aside(struct worker *worker, struct event *event);

/* settle.c */
void settle_init(struct worker *worker);
void settle_clear(struct worker *worker);
/* Reports and sets aside what the plugin has failed since the last commit. */
bool settle_late_failures(struct worker *worker);

/* deliver.c */
/* Makes this the event that reports name. */
void deliver_announce(struct worker *worker, const struct event *event);
void deliver_until_stopped(struct worker *worker);

#endif
