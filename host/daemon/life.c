/* The daemon's start, its main loop and its shutdown. */
#include "base/error.h"
#include "base/file_lock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "daemon/commands.h"
#include "daemon/inputs.h"
#include "daemon/notify.h"
#include "daemon/pages.h"
#include "daemon/queries.h"
#include "daemon/sighup.h"
#include "supervise/child.h"
#include "supervise/fleet.h"
#include "supervise/stored.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_WAIT_MS = 2000,
    KNOWN_CHECK_MS = 2000, /* A plugin that has run before holds a start up for no longer. */
    UNSTARTED_STOP_MS = 2000,
    TICK_MS = 200,
    POLL_US = 5000
};

static void prepare_process(sigset_t *signals)
{
    struct rlimit files;

    sigemptyset(signals);
    sigaddset(signals, SIGTERM);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, signals, NULL);
    log_start_queue();
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Fixed limits, so that the memory of a large request goes back to the system. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    mallopt(M_ARENA_MAX, 4);
}

/* The wait is for the workers of a daemon that was killed a moment ago. */
static bool lock_state(struct daemon *daemon, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    int64_t deadline_ms = clock_ms() + LOCK_WAIT_MS;

    if (!io_make_folder(folder) ||
        (daemon->context.lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return error_set(error,
                         "cannot use %s as state_dir: %s; let user %u write there, or name "
                         "another folder in state_dir or $STATE_DIRECTORY",
                         folder, g_strerror(errno), geteuid());
    file_lock_keep_from_forks(daemon->context.lock_fd);
    while (flock(daemon->context.lock_fd, LOCK_EX | LOCK_NB) != 0) {
        if (clock_ms() >= deadline_ms)
            return error_set(error,
                             "another signalbus holds the lock on %s; stop it, or set "
                             "another state_dir",
                             folder);
        g_usleep(POLL_US);
    }
    return true;
}

static bool open_state(struct daemon *daemon, struct blueprint *blueprint, GError **error)
{
    const char *folder = daemon->policy->state_dir;
    g_autofree char *journal = g_build_filename(folder, "journal", NULL);
    struct context *context = &daemon->context;

    return lock_state(daemon, folder, error) &&
           (context->journal = journal_open_folder(journal, daemon->policy->journal, error)) &&
           (context->intake = intake_new(context->journal, &blueprint->rules, folder, error));
}

/* A section that has run as it is cannot be at fault, so its plugin is left to be retried. */
static bool check_plugin(const struct daemon *daemon, struct spec *spec, const GPtrArray *specs,
                         GError **error)
{
    g_autofree char *stored = stored_find(daemon->context.folder, spec, specs);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(g_free);
    GError **cause = stored ? NULL : error;
    struct errand check = {
        .job = JOB_CHECK,
        .cancel = &daemon->context.stopping,
        .deadline_ms = stored ? clock_ms() + KNOWN_CHECK_MS : 0,
        .outputs = outputs,
    };
    bool passed = spec_load_image(spec, cause) && child_run_errand(spec, check, cause);

    return (passed || stored) && blueprint_check_outputs(spec, outputs, daemon->policy, error);
}

static bool read_config(struct daemon *daemon, struct blueprint *blueprint, GError **error)
{
    if (!blueprint_load(blueprint, daemon->config_path, error))
        return false;
    daemon->policy = g_steal_pointer(&blueprint->policy);
    daemon->context.folder = g_build_filename(daemon->policy->state_dir, "plugins", NULL);
    for (guint i = 0; i < blueprint->specs->len; i++) {
        if (!check_plugin(daemon, blueprint->specs->pdata[i], blueprint->specs, error))
            return false;
    }
    return true;
}

static bool follow_renames(const char *folder, const GPtrArray *specs, GError **error)
{
    for (guint i = 0; i < specs->len; i++) {
        const struct spec *spec = specs->pdata[i];
        g_autofree char *stored = stored_find(folder, spec, specs);

        if (!stored || g_str_equal(stored, spec->name))
            continue;
        if (!stored_rename(folder, stored, spec->name, error))
            return false;
        log_info("plugin %s: was named %s, and keeps its position and state", spec->name, stored);
    }
    return true;
}

static const char *address_or_off(const struct input_status *status)
{
    return status->address ? status->address : "off";
}

static void log_ready(struct daemon *daemon)
{
    struct input_statuses inputs = inputs_status(daemon, &(struct intake_status){0});

    log_info("ready; HTTP %s, gRPC %s, socket %s", address_or_off(&inputs.of[INPUT_HTTP]),
             address_or_off(&inputs.of[INPUT_GRPC]), address_or_off(&inputs.of[INPUT_SOCKET]));
}

static bool start(struct daemon *daemon, struct blueprint *blueprint, GError **error)
{
    struct server_hooks hooks = {queries_answer, commands_run, daemon, pages_exist, pages_answer};
    LOCKED(&daemon->admin);
    if (!open_state(daemon, blueprint, error) ||
        !follow_renames(daemon->context.folder, blueprint->specs, error) ||
        !fleet_open(daemon->instances, &daemon->context, blueprint->specs, error) ||
        !fleet_start(daemon->instances, false, error) || !inputs_start(daemon, hooks, error))
        return false;
    daemon_retire_absent(daemon);
    log_ready(daemon);
    return true;
}

static enum daemon_ending configure_and_start(struct daemon *daemon, GError **error)
{
    __attribute__((cleanup(blueprint_clear))) struct blueprint blueprint;
    LOCKED(&daemon->reloading);

    if (!read_config(daemon, &blueprint, error))
        return DAEMON_BAD_CONFIG;
    return start(daemon, &blueprint, error) ? DAEMON_STOPPED : DAEMON_FAILED;
}

/* It ends at a request to stop, or at a signal from this process. */
static void *watch_for_stop(void *data)
{
    struct daemon *daemon = data;
    siginfo_t info;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    TEMP_FAILURE_RETRY(sigwaitinfo(&signals, &info));
    if (info.si_pid != getpid())
        daemon->context.stopping = true;
    return NULL;
}

/* A plugin that hangs in `check` or `init` must not keep the daemon from being stopped. */
static enum daemon_ending start_unless_stopped(struct daemon *daemon, GError **error)
{
    pthread_t watcher;

    if (!thread_try_start(&watcher, watch_for_stop, daemon, error))
        return DAEMON_FAILED;
    enum daemon_ending ending = configure_and_start(daemon, error);
    /* NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): the thread waits for it. */
    pthread_kill(watcher, SIGTERM);
    pthread_join(watcher, NULL);
    return ending;
}

/* A deleted journal keeps nothing, and a deleted lock keeps no second daemon out. */
static bool still_has_state(const struct daemon *daemon, GError **error)
{
    struct stat info;

    return fstat(daemon->context.lock_fd, &info) != 0 || info.st_nlink > 0 ||
           error_set(error, "stopped, since state_dir or its lock was deleted");
}

static enum daemon_ending serve(struct daemon *daemon, struct sighup *sighup,
                                const sigset_t *signals, GError **error)
{
    enum daemon_ending ending = DAEMON_STOPPED;
    const struct timespec tick = clock_timespec(TICK_MS);

    notify_ready();
    for (;;) {
        int number = sigtimedwait(signals, NULL, &tick);

        if (number == SIGTERM || number == SIGINT)
            break;
        if (!still_has_state(daemon, error)) {
            ending = DAEMON_FAILED;
            break;
        }
        if (number == SIGHUP)
            sighup_note(sighup);
        intake_tick(daemon->context.intake, false);
        if (pthread_mutex_trylock(&daemon->saving) == 0) {
            intake_save(daemon->context.intake);
            pthread_mutex_unlock(&daemon->saving);
        }
        journal_tidy(daemon->context.journal);
    }
    notify_stopping();
    return ending;
}

/* A reload that is under way gives up as soon as it sees `stopping`. */
static void wait_out_reload(struct daemon *daemon)
{
    daemon->context.stopping = true;
    LOCKED(&daemon->reloading);
}

static bool is_drained(struct daemon *daemon)
{
    g_autoptr(GArray) statuses = daemon_instance_statuses(daemon);

    for (guint i = 0; i < statuses->len; i++) {
        const struct instance_status *status = &g_array_index(statuses, struct instance_status, i);

        if (status->backlog > 0 &&
            (status->state == STATE_RUNNING || status->state == STATE_STARTING))
            return false;
    }
    return true;
}

/* What is not delivered by the deadline waits in the journal for the next start. */
static void stop(struct daemon *daemon, bool started)
{
    struct policy *policy = daemon_policy(daemon);
    int64_t allowed_ms = started ? policy->stop_timeout_ms : UNSTARTED_STOP_MS;
    int64_t deadline_ms = clock_ms() + allowed_ms;

    policy_unref(policy);
    wait_out_reload(daemon);
    inputs_stop(daemon);

    for (guint i = 0; i < daemon->instances->len; i++)
        instance_hurry(daemon->instances->pdata[i]);
    while (started && clock_ms() < deadline_ms - allowed_ms / 4 && !is_drained(daemon))
        g_usleep(POLL_US);
    bool all_stopped = fleet_stop(daemon->instances, started, deadline_ms);
    intake_save(daemon->context.intake);
    /* A hung thread may still use anything that we would free. */
    if (!all_stopped)
        _exit(1);
}

enum daemon_ending daemon_run(const char *config_path, GError **error)
{
    struct daemon daemon = {
        .config_path = config_path,
        .started_ms = clock_ms(),
        .context.lock_fd = -1,
        .context.page_folders = &daemon.page_folders,
        .reloading = PTHREAD_MUTEX_INITIALIZER,
        .admin = PTHREAD_MUTEX_INITIALIZER,
        .saving = PTHREAD_MUTEX_INITIALIZER,
        .instances_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .instances = g_ptr_array_new(),
        .policy_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    struct sighup sighup;
    sigset_t signals;

    log_format_set(config_find_log_format(config_path));
    prepare_process(&signals);
    if (!sighup_start(&sighup, &daemon, error))
        return DAEMON_FAILED;
    enum daemon_ending ending = start_unless_stopped(&daemon, error);
    bool started = ending == DAEMON_STOPPED;
    if (daemon.context.stopping)
        ending = DAEMON_STOPPED;
    else if (started)
        ending = serve(&daemon, &sighup, &signals, error);
    if (daemon.context.intake)
        stop(&daemon, started);
    daemon.context.stopping = true;
    sighup_stop(&sighup);

    g_ptr_array_set_free_func(daemon.instances, (GDestroyNotify)instance_close);
    g_ptr_array_unref(daemon.instances);
    intake_free(daemon.context.intake);
    journal_close(daemon.context.journal);
    file_lock_close(&daemon.context.lock_fd);
    g_free(daemon.context.folder);
    page_folders_clear(&daemon.page_folders);
    policy_unref(daemon.policy);
    return ending;
}
