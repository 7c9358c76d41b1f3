/* The states of an instance, and what follows the end of a worker. It reads no
 * clock and does no I/O.
 *
 *     starting -> running <-> retrying
 *         ^          |
 *         |          v  the worker ends
 *         +--- restarting, or paused if it keeps ending; under `run`, given up
 *
 * Any state leads to stopped on request.
 */
#ifndef HOST_SUPERVISE_LIFECYCLE_H
#define HOST_SUPERVISE_LIFECYCLE_H

#include "worker/control.h"
#include "worker/link.h"

enum state {
    STATE_STOPPED,
    STATE_STARTING,
    STATE_RUNNING,
    STATE_RETRYING,   /* A callback asked for it. */
    STATE_RESTARTING, /* Its worker ended, and the next is about to start. */
    STATE_PAUSED,     /* Its workers keep ending, so the next starts only after a while. */
    STATE_GIVEN_UP,
    STATES,
};

const char *state_name(enum state state);

/* The state once its worker has come through init. */
enum state state_when_ready(enum state state);

/* Whether it is getting through its backlog, or about to. */
bool state_is_working(enum state state);

/* How a worker ended, other than well. */
struct death {
    enum ending ending;
    bool missed_deadline; /* The host killed it because it was slow to stop. */
    enum phase phase;
    uint64_t seq; /* These four are as its struct control had them. */
    uint64_t acked_seq;
    uint64_t uncommitted;
    uint64_t single_commits;
    bool handled_any;
    int64_t lived_ms;
};

/* Starts zeroed, but for `durable`. */
struct lifecycle {
    bool durable;
    enum ending last_ending;
    bool launch_failed;
    int deaths;       /* In a row, with no event done between them. */
    int strikes;      /* Against the suspect. */
    int flush_deaths; /* In a row, the last of them after handing over `flush_seq`. */
    uint64_t flush_seq;
    struct search search; /* For the next worker. */
};

enum blame {
    BLAME_NO_EVENT,
    BLAME_SUSPECT,   /* The event at hand gets another try. */
    BLAME_CONDEMNED, /* It has had its last. */
};

/* Transitions. */

enum blame lifecycle_note_death(struct lifecycle *lifecycle, const struct death *death);
/* The host lacked something to start a worker with. */
void lifecycle_note_failed_launch(struct lifecycle *lifecycle);
void lifecycle_note_clean_end(struct lifecycle *lifecycle);
void lifecycle_note_progress(struct lifecycle *lifecycle);

/* Decisions, for when there is no worker. */

/* Restarting, paused or given up. */
enum state lifecycle_next_state(const struct lifecycle *lifecycle);
int64_t lifecycle_pause_ms(const struct lifecycle *lifecycle);

#endif
