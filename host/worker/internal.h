/* A worker joins a plugin, a transaction and a scheduler to the journal and the
 * host. Only the files that need more than one of them include this. */
#ifndef HOST_WORKER_INTERNAL_H
#define HOST_WORKER_INTERNAL_H

#include "event/read.h"
#include "journal/reader.h"
#include "worker/link.h"
#include "worker/plugin.h"
#include "worker/scheduler.h"
#include "worker/transaction.h"
#include "worker/worker.h"

/* The event that is being delivered. */
struct delivery {
    struct event *event; /* NULL between events. */
    uint32_t emits;
    uint32_t handlers_done;
    bool failed;
};

/* For callbacks.c. */
struct callbacks {
    GArray *timers;
    int64_t next_timer_ms;
    bool has_emitted; /* Since the current timer was called. */
    GHashTable *responders;
    GQueue questions;
    uint64_t questions_read;
    const struct question *question; /* The one that is being answered. */
    GString *answer;
    GString *answer_headers;
    GString *looked_up;
};

struct worker {
    struct plugin plugin; /* First, so that the plugin's `host` leads back here too. */
    struct transaction transaction;
    struct scheduler scheduler;

    struct control *control;
    struct orders orders;
    bool is_on_trial; /* It may store nothing yet. */
    struct message message;
    const struct journal_shared *journal;
    struct reader reader;
    struct reader aside_reader;

    struct delivery delivery;
    struct callbacks callbacks;
    struct event_reader emit_reader; /* For emit.c. */
    GHashTable *late_failures;       /* For settle.c. */
    struct worker_prices *prices;    /* For pricing.c. */

    /* The worker ends once `error` is set, and `ending` says how. */
    GError *error;
    enum ending ending;
};

static inline struct worker *worker_of(const sb_host *host)
{
    return (struct worker *)host;
}

static inline bool worker_should_stop(const struct worker *worker)
{
    return worker->error || scheduler_is_ending(&worker->scheduler) ||
           atomic_load_explicit(&worker->control->requests, memory_order_relaxed) & REQUEST_STOP;
}

/* handlers.c */
void handlers_init(struct worker *worker);
void handlers_clear(struct worker *worker);

/* emit.c */
void emit_init(struct worker *worker);
void emit_clear(struct worker *worker);
/* Reads an event that the plugin wrote. It lives until the next call. */
bool emit_read(struct worker *worker, sb_str json, struct event *event, struct refusal *refusal);

/* pricing.c */
void pricing_init(struct worker *worker);
void pricing_clear(struct worker *worker);

/* position.c */
void position_init(struct worker *worker);

/* send.c */
/* Sends a message, and waits for the host's reply in `worker->message`. */
bool send_and_wait(struct worker *worker, enum link_type type, uint64_t number, sb_str body);
/* Sends the emits even past journal_cap. */
bool send_reserved(struct worker *worker, GError **error);
/* Sends them unless none has a cause and the journal has no room. */
bool send_what_is_due(struct worker *worker, GError **error);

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
/* Fills in the functions through which the plugin adds to the transaction. */
void commit_init(struct worker *worker);
/* Flushes the plugin and commits. False if the worker has to end. */
bool commit(struct worker *worker);
/* Commits without a flush. */
bool commit_store(struct worker *worker);
void commit_publish_acked(struct worker *worker);

/* settle.c */
void settle_init(struct worker *worker);
void settle_clear(struct worker *worker);
/* Reports and sets aside what the plugin has failed since the last commit. */
bool settle_late_failures(struct worker *worker);

/* deliver.c */
/* Delivers one batch, or skips unwanted ones. False if there is none. */
bool deliver_next(struct worker *worker);

/* loop.c */
/* All that has to happen between two events. False if the worker is to end. */
bool loop_do_chores(struct worker *worker, int64_t now_ms);
void loop_until_stopped(struct worker *worker);

#endif
