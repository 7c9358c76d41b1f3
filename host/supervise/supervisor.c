/* The thread that keeps one instance's worker running, as lifecycle.h decides. */
#include "base/error.h"
#include "base/io.h"
#include "base/lock.h"
#include "supervise/internal.h"

#include <sys/eventfd.h>

enum {
    IDLE_TICK_MS = 1000,
    BUSY_TICK_MS = 50,
    SHED_GRACE_MS = 1000,
};

static const char MISSED_DEADLINE[] = "did not stop in time, and was killed";

static bool is_daemon(const struct instance *instance)
{
    return instance->files.durable;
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
    g_clear_list(&instance->questions, NULL); /* They were put to another worker. */
    instance->is_ready = false;
    if (child) {
        g_ptr_array_set_size(instance->code_files, 0);
        control_request(child->control, instance->requests);
    }
    pthread_cond_broadcast(&instance->changed);
}

static bool is_on_trial(struct instance *instance)
{
    LOCKED(&instance->lock);
    return instance->on_trial;
}

static bool launch(struct instance *instance, struct child *child, GError **error)
{
    struct journal_access journal = journal_access(instance->context->journal);
    const atomic_bool *stopping = &instance->context->stopping;
    struct orders orders = {
        .job = JOB_DELIVER,
        .journal_fd = journal.store_fd,
        .journal_shared_fd = journal.shared_fd,
        .lock_fd = instance->context->lock_fd,
        .files = instance->files,
        .search = instance->lifecycle.search,
        .next_seq = journal_head(instance->context->journal).seq,
        .on_trial = is_on_trial(instance),
    };

    if (instance->spec->image_fd >= 0)
        return child_start(child, instance->spec, orders, instance->spec->threaded, stopping,
                           error);
    /* Its file was missing when the daemon started. Until a reload, each try reads it anew. */
    struct spec *spec = spec_load(instance->spec->section, error);
    if (spec)
        spec->timezone = instance->spec->timezone;
    bool ok = spec && child_start(child, spec, orders, false, stopping, error);
    spec_free(spec);
    return ok;
}

static bool has_stored_nothing(struct instance *instance)
{
    LOCKED(&instance->lock);
    return instance->on_trial ||
           (instance->strict && instance->child->control->phase != PHASE_HOST);
}

/* A thread cannot be killed. True if it is left to itself instead. */
static bool give_up_on_thread(struct instance *instance, struct child *child, bool is_late)
{
    if (child->pid || !is_daemon(instance) || !(child->is_hung || is_late))
        return false;
    if (has_stored_nothing(instance)) {
        child_abandon(child);
        return true;
    }
    if (child->is_hung && instance_figures(instance).state != STATE_PAUSED) {
        instance_set_state(instance, STATE_PAUSED);
        health_fault(instance, "its thread is past its timeout, and cannot be ended", 0, true);
    }
    return false;
}

static void watch(struct instance *instance, struct child *child)
{
    int64_t kill_ms = CLOCK_NEVER;
    enum child_news news;

    do {
        struct instance_status status = instance_figures(instance);

        child->control->subscription.is_stalled = !state_is_working(status.state);
        if (!stop_was_asked(instance, &kill_ms) && kill_ms == CLOCK_NEVER &&
            backlog_shed_target(instance)) {
            control_request(child->control, REQUEST_STOP);
            kill_ms = clock_ms() + SHED_GRACE_MS;
        }
        if (child->replaced && instance->is_ready)
            control_request(child->control, REQUEST_STOP);
        if (clock_ms() >= kill_ms)
            child_kill(child, MISSED_DEADLINE);
        news =
            child_poll(child, instance->wake_fd,
                       status.backlog > 0 || kill_ms != CLOCK_NEVER ? BUSY_TICK_MS : IDLE_TICK_MS);
        if (news == CHILD_MESSAGE)
            relay_message(instance, child);
        health_check_recovery(instance);
    } while (news != CHILD_GONE && !give_up_on_thread(instance, child, clock_ms() >= kill_ms));
}

static void report_death(struct instance *instance, const struct child *child, bool handled_any)
{
    const struct control *control = child->control;
    struct death death = {
        .ending = child->ending,
        .missed_deadline = child->killed_because == MISSED_DEADLINE,
        .phase = control->phase,
        .seq = control->seq,
        .acked_seq = control->acked_seq,
        .uncommitted = control->uncommitted,
        .single_commits = control->single_commits,
        .handled_any = handled_any,
        .lived_ms = clock_ms() - child->started_ms,
    };
    enum blame blame = lifecycle_note_death(&instance->lifecycle, &death);
    bool blames_event = blame != BLAME_NO_EVENT;
    const char *fate = is_daemon(instance) ? "; after three tries the event is set aside"
                                           : "; after three tries the event is skipped";
    g_autofree char *text =
        g_strconcat(child->end_text, blame == BLAME_CONDEMNED ? fate : "", NULL);

    if (child->ending == ENDED_FLUSH) {
        health_callback_fault(instance, text, 0, false);
        return;
    }
    health_trouble(instance);
    health_fault(instance, text, blames_event ? control->hops : 0, blames_event);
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

static void attend(struct instance *instance, struct child *child)
{
    struct journal *journal = instance->context->journal;
    struct subscriber subscriber = {&child->control->subscription, &instance->hold};

    journal_subscribe(journal, &subscriber);
    set_child(instance, child);
    watch(instance, child);
    child_reap(child, instance->spec);
    journal_unsubscribe(journal, &subscriber);
    backlog_take_stock(instance, child->control, subscriber.released);
    if (child->sandbox && !instance->is_ready)
        sandbox_remove_made(child->sandbox);
    if (child->replaced)
        log_info("plugin %s: gets a new sandbox, since %s has changed", instance->spec->name,
                 child->replaced);
    set_child(instance, NULL);
}

/* One worker's life. False if it was a strict start, and failed. */
static bool live_once(struct instance *instance)
{
    g_autoptr(GError) error = NULL;
    uint64_t handled_before = instance_figures(instance).handled;
    bool refused = false;
    struct child child;

    if (!instance_open_files(instance, &error) || !launch(instance, &child, &error)) {
        lifecycle_note_failed_launch(&instance->lifecycle);
        health_fault(instance, error->message, 0, false);
        return !refuse_start(instance, ENDED_STUCK, error->message);
    }
    attend(instance, &child);
    if (child.ending == ENDED_WELL)
        lifecycle_note_clean_end(&instance->lifecycle);
    else if (refuse_start(instance, child.ending, child.end_text))
        refused = true;
    else
        report_death(instance, &child, instance_figures(instance).handled > handled_before);
    child_clear(&child);
    return !refused;
}

/* False if it was asked to stop. */
static bool wait_to_restart(struct instance *instance, enum state state)
{
    int64_t restart_ms = clock_ms() + lifecycle_pause_ms(&instance->lifecycle);

    if (state == STATE_PAUSED && instance_figures(instance).state != STATE_PAUSED)
        log_error("plugin %s: keeps failing, so it is paused with its backlog and retried slowly",
                  instance->spec->name);
    instance_set_state(instance, state);
    while (!stop_was_asked(instance, NULL)) {
        uint64_t target = backlog_shed_target(instance);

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

/* Returns the state that it ends in. */
static enum state keep_running(struct instance *instance)
{
    while (live_once(instance)) {
        enum state next = lifecycle_next_state(&instance->lifecycle);

        if (next == STATE_GIVEN_UP)
            break;
        if (!wait_to_restart(instance, next))
            return STATE_STOPPED;
        count_restart(instance);
    }
    return STATE_GIVEN_UP;
}

static enum duty wait_for_duty(struct instance *instance)
{
    LOCKED(&instance->lock);
    while (instance->duty == DUTY_IDLE)
        pthread_cond_wait(&instance->changed, &instance->lock);
    return instance->duty;
}

static void become_idle(struct instance *instance, enum state state)
{
    LOCKED(&instance->lock);
    /* The request to stop was taken back at the last moment. */
    if (state == STATE_STOPPED && !(instance->requests & REQUEST_STOP))
        return;
    instance->status.state = state;
    instance->duty = DUTY_IDLE;
    pthread_cond_broadcast(&instance->changed);
}

void *supervisor_run(void *data)
{
    struct instance *instance = data;

    while (wait_for_duty(instance) == DUTY_SUPERVISE) {
        enum state state = keep_running(instance);

        /* Under `run`, the rest go on without it. */
        if (!is_daemon(instance))
            journal_release(instance->context->journal, &instance->hold);
        become_idle(instance, state);
    }
    return NULL;
}
