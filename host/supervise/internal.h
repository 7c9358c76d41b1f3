/* Shared by the files that supervise an instance only. */
#ifndef HOST_SUPERVISE_INTERNAL_H
#define HOST_SUPERVISE_INTERNAL_H

#include "base/log.h"
#include "supervise/child.h"
#include "supervise/instance.h"

/* The supervising thread's memory of what it has reported. */
struct faults {
    struct complaint complaint;
    int64_t last_ms;
    bool announced; /* PluginFailed was emitted, and PluginRecovered not yet. */
    bool blamed_event;
    uint64_t handled_then;
    uint64_t offset_then;
    uint8_t hops;
    uint64_t aside_announced; /* The size of the set-aside file at the last warning. */
};

/* How much of its backlog an instance wants, as far as that has been read. */
struct survey {
    uint64_t from;
    struct place at;
    uint64_t wanted_bytes;
};

/* What the supervising thread is to do. */
enum duty {
    DUTY_IDLE,
    DUTY_SUPERVISE,
    DUTY_EXIT,
};

struct instance {
    const struct context *context;
    struct spec *spec;
    struct cursor_files files;
    struct place joined; /* The journal's end when it was opened. */
    bool has_history;
    bool is_edited;
    bool made_folder;
    bool has_thread;
    pthread_t thread; /* Lives as long as the instance, so that no restart needs a new one. */
    int wake_fd;

    /* For the supervising thread or, while it is idle, for whoever edits the instance. */
    struct hold hold;
    struct lifecycle lifecycle;
    struct faults faults;
    struct survey survey;
    int64_t next_shed_ms;
    bool is_ready;  /* Its current worker has come through init. */
    uint32_t kinds; /* That its last worker had handlers for. */

    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t changed;
    struct instance_status status; /* Its counts are the cursor's, unless there is a child. */
    uint64_t acked_seq;
    struct child *child;
    enum duty duty;
    bool strict;
    bool on_trial;
    GError *refusal;
    uint32_t requests;
    int64_t kill_ms;
    char **paths;
    GPtrArray *outputs;
    GPtrArray *code_files; /* Of its latest worker. */
    GList *questions;
    uint64_t questions_asked;
    unsigned askers; /* Between question_ask() and the end of answer_wait(). */
};

/* instance.c */
/* Does nothing if they are open. */
bool instance_open_files(struct instance *instance, GError **error);
void instance_set_state(struct instance *instance, enum state state);
/* Makes a cursor, which is saved, the basis of the instance's hold and status. */
void instance_adopt_cursor(struct instance *instance, const struct cursor *cursor);

/* supervisor.c */
void *supervisor_run(void *instance);

/* relay.c */
void relay_message(struct instance *instance, struct child *child);

/* health.c */
/* Logs a fault, and emits PluginFailed if it is the first in a while. */
void health_fault(struct instance *instance, const char *text, uint8_t hops, bool blames_event);
/* The same for a text that ends with a callback's own words, after ": ". */
void health_callback_fault(struct instance *instance, const char *text, uint8_t hops,
                           bool blames_event);
/* Warns as the set-aside file takes a growing share of the disk. */
void health_check_aside(struct instance *instance);
/* Notes that something was not delivered, or that a callback failed for good. */
void health_trouble(struct instance *instance);
void health_check_recovery(struct instance *instance);

/* question.c */
void question_answered(struct instance *instance, const struct message *message);
void question_needs_look_up(struct instance *instance, const struct child *child);
void question_await_askers(struct instance *instance);

/* backlog.c */
bool backlog_open(struct instance *instance, GError **error);
/* Stores what a dead worker had acknowledged since its last commit, and
 * the place up to which the journal `released` its hold while it slept. */
void backlog_take_stock(struct instance *instance, const struct control *control,
                        struct place released);

/* shed.c */
/* If its backlog is close to stopping intake, the offset to shed it to; otherwise 0. */
uint64_t backlog_shed_target(struct instance *instance);
/* Sets aside the events before `target`. */
void backlog_shed(struct instance *instance, uint64_t target);

/* roster.c */
void roster_add(struct instance *instance);
void roster_remove(struct instance *instance);

/* instance_position() of the one with that name; 0 if there is none. */
uint64_t roster_position(const char *name);

#endif
