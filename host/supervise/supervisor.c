/* The thread that keeps one instance's worker running.
 *
 *     starting -> running <-> retrying
 *         ^          |
 *         |          v  the worker ends
 *         +--- restarting, or paused if it keeps ending; under `run`, given up
 *
 * Any state leads to stopped on request.
 */
#include "base/error.h"
#include "base/io.h"
#include "base/lock.h"
#include "supervise/internal.h"

#include <sys/eventfd.h>

enum {
    STRIKES_TO_SET_ASIDE = 3,
    DEATHS_TO_PAUSE = 10,
    LONGEST_PAUSE_MS = 30000,
    LONG_LIFE_MS = 60000,
    IDLE_TICK_MS = 1000,
    BUSY_TICK_MS = 50,
    SHED_GRACE_MS = 1000,
};

static const char MISSED_DEADLINE[] = "did not stop in time, and was killed";

static bool is_daemon(const struct instance *instance)
{
    return instance->files.durable;
}

static uint64_t shed_target(struct instance *instance)
{
    return journal_shed_target(instance->context->journal, instance->hold.offset);
}

static bool stop_was_asked(struct instance *instance, int64_t *kill_ms)
{
    eventfd_t ignored;

    eventfd_read(instance->wake_fd, &ignored);
    LOCKED(&instance->lock);
    if (kill_ms)
        *kill_ms = MIN(*kill_ms, instance->kill_ms);
    return instance->requests & REQUEST_STOP;
}

static void set_child(struct instance *instance, struct child *child)
{
    LOCKED(&instance->lock);
    instance->child = child;
    instance->is_ready = false;
    if (child)
        control_request(child->control, instance->requests);
    pthread_cond_broadcast(&instance->changed);
}

static bool launch(struct instance *instance, struct child *child, GError **error)
{
    struct journal_access journal = journal_access(instance->context->journal);
    struct orders orders = {
        .job = JOB_DELIVER,
        .journal_fd = journal.store_fd,
        .journal_shared_fd = journal.shared_fd,
        .lock_fd = instance->context->lock_fd,
        .files = instance->files,
        .search = instance->faults.search,
    };

    return child_start(child, instance->spec, orders, instance->spec->threaded, error);
}

static void watch(struct instance *instance, struct child *child)
{
    int64_t kill_ms = CLOCK_NEVER;
    enum child_news news;

    do {
        bool behind = instance_figures(instance).backlog > 0;

        if (!stop_was_asked(instance, &kill_ms) && kill_ms == CLOCK_NEVER &&
            shed_target(instance)) {
            control_request(child->control, REQUEST_STOP);
            kill_ms = clock_ms() + SHED_GRACE_MS;
        }
        if (clock_ms() >= kill_ms)
            child_kill(child, MISSED_DEADLINE);
        news = child_poll(child, instance->wake_fd,
                          behind || kill_ms != CLOCK_NEVER ? BUSY_TICK_MS : IDLE_TICK_MS);
        if (news == CHILD_MESSAGE)
            relay_message(instance, child);
        health_check_recovery(instance);
    } while (news != CHILD_GONE);
}

/* Narrows down which event, if any, ends the worker. True if one is to blame. */
static bool search_for_culprit(struct faults *faults, const struct child *child)
{
    const struct control *control = child->control;
    bool died = child->ending == ENDED_DEAD && child->killed_because != MISSED_DEADLINE;
    bool died_in_flush = died && control->phase == PHASE_FLUSH;

    faults->search.careful = control->careful;
    faults->flush_deaths = died_in_flush ? faults->flush_deaths + 1 : 0;
    if ((died && control->phase == PHASE_HANDLER) || (died_in_flush && control->uncommitted == 1)) {
        faults->strikes = faults->search.suspect == control->seq ? faults->strikes + 1 : 1;
        faults->search.suspect = control->seq;
        if (faults->strikes >= STRIKES_TO_SET_ASIDE)
            faults->search.condemned = control->seq;
        return true;
    }
    /* Going one by one is slow, and deaths at unrelated places are more often kills from outside.
     */
    bool same_events = faults->flush_deaths > 1 && control->acked_seq <= faults->flush_seq;
    faults->flush_seq = control->seq;
    if (child->ending == ENDED_FLUSH || same_events || faults->flush_deaths > STRIKES_TO_SET_ASIDE)
        faults->search.careful = MAX(control->careful, control->uncommitted);
    return false;
}

static void report_ending(struct instance *instance, const struct child *child, bool progressed)
{
    struct faults *faults = &instance->faults;

    faults->deaths = progressed ? 1 : faults->deaths + 1;
    bool blamed = search_for_culprit(faults, child);
    bool condemned = blamed && faults->strikes >= STRIKES_TO_SET_ASIDE;
    const char *fate = !condemned            ? ""
                       : is_daemon(instance) ? "; after three tries the event is set aside"
                                             : "; after three tries the event is skipped";
    g_autofree char *text = g_strconcat(child->end_text, fate, NULL);

    if (child->ending != ENDED_FLUSH)
        health_trouble(instance);
    health_fault(instance, text, blamed ? child->control->hops : 0, blamed);
}

/* True if the start was strict, and so the matter ends here. */
static bool refuse_start(struct instance *instance, enum ending ending, const char *text)
{
    LOCKED(&instance->lock);

    if (instance->strict && ending == ENDED_REFUSED)
        error_set(&instance->refusal, "%s", text);
    else if (instance->strict)
        section_error(instance->spec->section, NULL, &instance->refusal, "the plugin %s%s",
                      ending == ENDED_DEAD ? "" : "cannot start: ", text);
    return instance->strict;
}

static uint64_t handled_so_far(struct instance *instance)
{
    LOCKED(&instance->lock);
    return instance->status.handled;
}

/* One worker's life. False if there is no point in another. */
static bool live_once(struct instance *instance)
{
    g_autoptr(GError) error = NULL;
    uint64_t handled_before = handled_so_far(instance);
    int64_t born_ms = clock_ms();
    struct child child;

    if (!launch(instance, &child, &error)) {
        instance->faults.deaths++;
        health_fault(instance, error->message, 0, false);
        return !refuse_start(instance, ENDED_STUCK, error->message);
    }
    struct subscriber subscriber = {&child.control->subscription, &instance->hold};
    journal_subscribe(instance->context->journal, &subscriber);
    set_child(instance, &child);
    watch(instance, &child);
    child_reap(&child);
    journal_unsubscribe(instance->context->journal, &subscriber);
    backlog_take_stock(instance, child.control, subscriber.released);
    set_child(instance, NULL);

    bool hopeless =
        child.ending != ENDED_WELL && refuse_start(instance, child.ending, child.end_text);
    bool died_of_age = child.control->phase == PHASE_HOST && clock_ms() - born_ms > LONG_LIFE_MS;
    if (child.ending != ENDED_WELL && !hopeless)
        report_ending(instance, &child, died_of_age || handled_so_far(instance) > handled_before);
    if (!is_daemon(instance))
        hopeless |= child.ending == ENDED_STUCK || instance->faults.deaths >= DEATHS_TO_PAUSE;
    child_clear(&child);
    return !hopeless;
}

static int64_t pause_ms(const struct instance *instance)
{
    int deaths = instance->faults.deaths;

    if (deaths <= 1 || !is_daemon(instance))
        return 0;
    return MIN(10 << MIN(deaths - 2, 16), LONGEST_PAUSE_MS);
}

/* False if it was asked to stop. */
static bool wait_to_restart(struct instance *instance)
{
    int64_t restart_ms = clock_ms() + pause_ms(instance);
    bool pausing = instance->faults.deaths >= DEATHS_TO_PAUSE;

    if (instance->faults.deaths == DEATHS_TO_PAUSE)
        log_line("plugin %s: keeps failing, so it is paused with its backlog and retried slowly",
                 instance->spec->name);
    instance_set_state(instance, pausing ? STATE_PAUSED : STATE_RESTARTING);
    while (!stop_was_asked(instance, NULL)) {
        uint64_t target = shed_target(instance);

        if (target)
            backlog_shed(instance, target);
        if (clock_ms() >= restart_ms)
            return true;
        io_readable(instance->wake_fd, MIN(clock_until(restart_ms), 4 * BUSY_TICK_MS));
    }
    return false;
}

static void count_restart(struct instance *instance)
{
    LOCKED(&instance->lock);
    instance->status.restarts++;
}

void *supervisor_run(void *data)
{
    struct instance *instance = data;

    while (live_once(instance)) {
        if (!wait_to_restart(instance)) {
            instance_set_state(instance, STATE_STOPPED);
            return NULL;
        }
        count_restart(instance);
    }
    instance_set_state(instance, STATE_GIVEN_UP);
    /* Under `run`, the rest go on without it. */
    if (!is_daemon(instance))
        journal_release(instance->context->journal, &instance->hold);
    return NULL;
}
