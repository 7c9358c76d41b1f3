#include "base/io.h"
#include "base/lock.h"
#include "supervise/internal.h"
#include "supervise/stored.h"

#include <sys/eventfd.h>

enum {
    REAP_ALLOWANCE_MS = 1000,
    CANCEL_CHECK_MS = 50,
};

static bool start_supervisor(struct instance *instance, GError **error)
{
    instance->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (instance->wake_fd < 0)
        return error_set_errno(error, "cannot supervise it");
    instance->has_thread = thread_try_start(&instance->thread, supervisor_run, instance, error);
    return instance->has_thread;
}

static void dismiss_supervisor(struct instance *instance)
{
    LOCKED(&instance->lock);
    instance->duty = DUTY_EXIT;
    pthread_cond_broadcast(&instance->changed);
}

bool instance_open_files(struct instance *instance, GError **error)
{
    if (instance->files.writes >= 0)
        return true;
    struct instance_status status = instance_status(instance);
    g_autofree char *folder = g_build_filename(instance->context->folder, status.name, NULL);

    instance_status_clear(&status);
    if (cursor_files_open(&instance->files, folder, error) && backlog_open(instance, error))
        return true;
    cursor_files_close(&instance->files);
    return false;
}

/* Its position is unknown, so all that the journal has is kept for it. */
static void wait_for_folder(struct instance *instance)
{
    struct journal *journal = instance->context->journal;

    cursor_files_close(&instance->files);
    instance->has_history = true;
    journal_hold(journal, &instance->hold, journal_tail(journal));
}

static bool open_state(struct instance *instance, const char *folder, bool may_wait, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (cursor_files_open(&instance->files, folder, &cause))
        return backlog_open(instance, error);
    if (!may_wait || !folder || instance->made_folder)
        return error_set(error, "%s", cause->message);
    wait_for_folder(instance);
    return true;
}

struct instance *instance_open(const struct context *context, struct spec *spec, bool may_wait,
                               GError **error)
{
    g_autofree char *folder =
        context->folder ? g_build_filename(context->folder, spec->name, NULL) : NULL;
    struct instance *instance = g_new(struct instance, 1);

    *instance = (struct instance){
        .context = context,
        .spec = spec,
        .made_folder = folder && !g_file_test(folder, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK),
        .joined = journal_head(context->journal),
        .wake_fd = -1,
        .outputs = g_ptr_array_new_with_free_func(g_free),
        .code_files = g_ptr_array_new_with_free_func(g_free),
        .kinds = BATCH_ALL_KINDS,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .status.name = g_strdup(spec->name),
    };
    if (open_state(instance, folder, may_wait, error) && start_supervisor(instance, error)) {
        roster_add(instance);
        return instance;
    }
    g_prefix_error(error, "plugin %s: ", spec->name);
    instance_discard(instance);
    return NULL;
}

void instance_close(struct instance *instance)
{
    roster_remove(instance);
    question_await_askers(instance);
    dismiss_supervisor(instance);
    if (instance->has_thread)
        pthread_join(instance->thread, NULL);
    journal_release(instance->context->journal, &instance->hold);
    cursor_files_close(&instance->files);
    io_close(&instance->wake_fd);
    spec_free(instance->spec);
    instance_status_clear(&instance->status);
    g_clear_error(&instance->refusal);
    g_strfreev(instance->paths);
    g_ptr_array_unref(instance->outputs);
    g_ptr_array_unref(instance->code_files);
    g_free(instance);
}

void instance_discard(struct instance *instance)
{
    if (instance->made_folder) {
        g_autofree char *folder =
            g_build_filename(instance->context->folder, instance->status.name, NULL);

        cursor_files_remove(folder);
    }
    instance_close(instance);
}

bool instance_has_name(struct instance *instance, const char *name)
{
    LOCKED(&instance->lock);
    return g_str_equal(instance->status.name, name);
}

bool instance_take_name(struct instance *instance, const char *name, GError **error)
{
    LOCKED(&instance->lock);

    if (g_str_equal(instance->status.name, name))
        return true;
    if (!stored_rename(instance->context->folder, instance->status.name, name, error))
        return false;
    g_free(instance->status.name);
    instance->status.name = g_strdup(name);
    return true;
}

void instance_add_outputs(struct instance *instance, GPtrArray *paths)
{
    LOCKED(&instance->lock);
    for (guint i = 0; i < instance->outputs->len; i++)
        g_ptr_array_add(paths, g_strdup(instance->outputs->pdata[i]));
}

const struct spec *instance_spec(const struct instance *instance)
{
    return instance->spec;
}

struct spec *instance_swap_spec(struct instance *instance, struct spec *spec)
{
    struct spec *old = instance->spec;

    instance->spec = spec;
    instance->kinds = BATCH_ALL_KINDS;
    instance->survey = (struct survey){0};
    LOCKED(&instance->lock);
    g_ptr_array_set_size(instance->outputs, 0);
    return old;
}

bool instance_has_history(const struct instance *instance)
{
    return instance->has_history;
}

bool instance_is_edited(const struct instance *instance)
{
    return instance->is_edited;
}

void instance_set_state(struct instance *instance, enum state state)
{
    LOCKED(&instance->lock);
    instance->status.state = state;
    pthread_cond_broadcast(&instance->changed);
}

void instance_adopt_cursor(struct instance *instance, const struct cursor *cursor)
{
    const struct progress *progress = &cursor->progress;

    journal_hold(instance->context->journal, &instance->hold, progress_oldest_needed(progress));
    LOCKED(&instance->lock);
    instance->acked_seq = progress->live.seq;
    instance->status.handled = progress->handled;
    instance->status.failed = progress->failed;
    instance->status.set_aside = progress->aside_count;
}

void instance_start(struct instance *instance, enum start_mode mode)
{
    LOCKED(&instance->lock);

    /* Whatever was mended, it gets a fresh chance. */
    instance->lifecycle = (struct lifecycle){.durable = instance->files.durable};
    if (instance->spec->threaded)
        spec_pin_image(instance->spec);
    instance->status.state = STATE_STARTING;
    instance->strict = mode != START_PATIENT;
    instance->on_trial = mode == START_TRIAL;
    instance->requests = 0;
    instance->kill_ms = CLOCK_NEVER;
    g_clear_error(&instance->refusal);
    instance->duty = DUTY_SUPERVISE;
    pthread_cond_broadcast(&instance->changed);
}

static bool take_back_stop(struct instance *instance)
{
    LOCKED(&instance->lock);
    instance->requests = 0;
    instance->kill_ms = CLOCK_NEVER;
    return instance->duty == DUTY_SUPERVISE;
}

void instance_resume(struct instance *instance)
{
    if (!take_back_stop(instance))
        instance_start(instance, START_PATIENT);
}

/* With the lock held. */
static bool is_worth_waiting_for(const struct instance *instance, int64_t deadline_ms)
{
    return instance->status.state == STATE_STARTING &&
           (instance->strict || (!instance->on_trial && clock_ms() < deadline_ms));
}

bool instance_wait_ready(struct instance *instance, int64_t deadline_ms, GError **error)
{
    LOCKED(&instance->lock);

    while (is_worth_waiting_for(instance, deadline_ms)) {
        if (instance->context->stopping)
            return error_set(error, "the daemon is stopping");
        lock_wait(&instance->changed, &instance->lock, clock_ms() + CANCEL_CHECK_MS);
    }
    if (!instance->refusal)
        return true;
    g_propagate_error(error, g_error_copy(instance->refusal));
    return false;
}

static void request(struct instance *instance, uint32_t requests, int64_t kill_ms)
{
    LOCKED(&instance->lock);

    instance->requests |= requests;
    instance->kill_ms = MIN(instance->kill_ms, kill_ms);
    if (instance->child)
        control_request(instance->child->control, requests);
    eventfd_write(instance->wake_fd, 1);
}

void instance_confirm(struct instance *instance)
{
    LOCKED(&instance->lock);

    instance->on_trial = false;
    instance->requests |= REQUEST_BEGIN;
    if (instance->child)
        control_request(instance->child->control, REQUEST_BEGIN);
}

void instance_hurry(struct instance *instance)
{
    request(instance, REQUEST_HURRY, CLOCK_NEVER);
}

void instance_ask_to_stop(struct instance *instance, bool finished, int64_t deadline_ms)
{
    request(instance, REQUEST_STOP | (finished ? REQUEST_FINISH : 0), deadline_ms);
}

bool instance_wait_stopped(struct instance *instance)
{
    LOCKED(&instance->lock);
    /* A process can always be killed, so only a thread is ever given up on. */
    bool may_hang = instance->spec->threaded && instance->kill_ms != CLOCK_NEVER;

    while (instance->duty == DUTY_SUPERVISE) {
        if (!may_hang)
            pthread_cond_wait(&instance->changed, &instance->lock);
        else if (!lock_wait(&instance->changed, &instance->lock,
                            instance->kill_ms + REAP_ALLOWANCE_MS))
            return false;
    }
    return true;
}

/* With the lock held. */
static struct instance_status figures_of(const struct instance *instance, uint64_t next_seq)
{
    struct instance_status status = instance->status;
    uint64_t acked_seq = instance->acked_seq;

    if (instance->child) {
        const struct control *control = instance->child->control;

        status.pid = instance->child->pid;
        acked_seq = MAX(acked_seq, control_acked_seq(control));
        status.handled = MAX(status.handled, control->handled);
        status.failed = MAX(status.failed, control->failed);
    }
    status.name = status.last_error = NULL;
    status.backlog = next_seq - MIN(next_seq, MAX(acked_seq, 1));
    return status;
}

struct instance_status instance_figures(struct instance *instance)
{
    uint64_t next_seq = journal_head(instance->context->journal).seq;

    LOCKED(&instance->lock);
    return figures_of(instance, next_seq);
}

uint64_t instance_position(struct instance *instance)
{
    uint64_t next_seq = journal_head(instance->context->journal).seq;

    LOCKED(&instance->lock);
    return next_seq - figures_of(instance, next_seq).backlog;
}

struct instance_status instance_status(struct instance *instance)
{
    uint64_t next_seq = journal_head(instance->context->journal).seq;
    LOCKED(&instance->lock);
    struct instance_status status = figures_of(instance, next_seq);

    if (instance->child)
        status.resources = child_resources(instance->child);
    status.name = g_strdup(instance->status.name);
    status.last_error = g_strdup(instance->status.last_error);
    return status;
}

void instance_status_clear(struct instance_status *status)
{
    g_free(status->name);
    g_free(status->last_error);
}
