/* A worker's life, from the section that the host sends to LINK_END. */
#include "base/error.h"
#include "base/file_lock.h"
#include "base/log.h"
#include "common/clock.h"
#include "worker/internal.h"
#include "worker/streams.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool receive_spec(struct worker *worker, GError **error)
{
    if (!link_receive(worker->orders.link_fd, &worker->message))
        return error_set(error, "the host sent no section");
    g_autoptr(GBytes) packed = g_bytes_new(worker->message.body->str, worker->message.body->len);
    struct section *section = section_unpack(packed);

    worker->plugin.spec = spec_new(section, error);
    section_free(section);
    if (!worker->plugin.spec)
        return false;
    worker->plugin.api.instance = worker->plugin.spec->name;
    worker->plugin.api.timeout_ms = worker->plugin.spec->timeout_ms;
    worker->plugin.api.environment = (const char *const *)worker->plugin.spec->environment;
    worker->plugin.api.durable = worker->orders.files.durable;
    worker->plugin.api.timezone = *worker->orders.timezone ? worker->orders.timezone : NULL;
    return true;
}

static void finish(struct worker *worker)
{
    worker->delivery.event = NULL;
    bool committed = !worker->error && worker->scheduler.state != SCHEDULER_TORN && commit(worker);
    bool finished = committed && worker->control->requests & REQUEST_FINISH;

    if (plugin_stop(&worker->plugin, finished) != SB_OK)
        failure_report(worker, LINK_FAILED, PHASE_FINI);
    worker->transaction.progress.closed = true;
    /* No later commit could take what still waits for room. */
    worker->transaction.has_changes = true;
    if (!committed || !commit_store(worker))
        files_roll_back(&worker->transaction);
}

static bool is_discarded(const struct worker *worker)
{
    return worker->control->requests & REQUEST_DISCARD;
}

/* False if it is not to start. */
static bool wait_for_decision(struct worker *worker)
{
    struct control *control = worker->control;

    if (worker->is_on_trial)
        link_send(worker->orders.link_fd, LINK_PREPARED, 0, (sb_str){0});
    while (worker->is_on_trial) {
        uint32_t heard = control->subscription.bell;
        uint32_t requests = control->requests;

        if (requests & REQUEST_BEGIN)
            worker->is_on_trial = false;
        else if (requests & REQUEST_STOP)
            return false;
        else
            subscription_sleep(&control->subscription, heard, CLOCK_NEVER);
    }
    return !is_discarded(worker);
}

static bool start_plugin(struct worker *worker)
{
    if (!plugin_start(&worker->plugin, &worker->error))
        return false;
    if (wait_for_decision(worker) && plugin_begin(&worker->plugin, &worker->error) &&
        !is_discarded(worker))
        return true;
    plugin_stop(&worker->plugin, false);
    return false;
}

static void run_plugin(struct worker *worker)
{
    const char *name = worker->plugin.descriptor.name;

    if (!transaction_resume(&worker->transaction, name, &worker->error))
        return;
    if (!start_plugin(worker)) {
        files_remove_created(&worker->transaction);
        return;
    }
    g_autofree char *paths = callbacks_paths(worker);
    worker->ending = ENDED_STUCK;
    if (transaction_store_start(&worker->transaction, worker->plugin.spec, name, &worker->error) &&
        link_send(worker->orders.link_fd, LINK_READY, 0, sb_str_of(paths)))
        loop_until_stopped(worker);
    finish(worker);
}

static void deliver(struct worker *worker)
{
    const struct orders *orders = &worker->orders;

    worker->journal =
        mmap(NULL, sizeof *worker->journal, PROT_READ, MAP_SHARED, orders->journal_shared_fd, 0);
    if (worker->journal == MAP_FAILED) {
        error_set_errno(&worker->error, "cannot map the journal");
        return;
    }
    reader_init(&worker->reader, store_of_journal(worker->journal, orders->journal_fd, O_RDONLY));
    reader_init(&worker->aside_reader, store_of_file(orders->files.aside));
    run_plugin(worker);
    reader_clear(&worker->aside_reader);
    reader_clear(&worker->reader);
    munmap((void *)worker->journal, sizeof *worker->journal);
}

static void describe(const struct worker *worker)
{
    g_autoptr(GBytes) description = plugin_describe(&worker->plugin);
    sb_str bytes = {g_bytes_get_data(description, NULL), g_bytes_get_size(description)};

    link_send(worker->orders.link_fd, LINK_DESCRIPTION, 0, bytes);
}

/* A plugin without `check` shows what it will write by its options alone. */
static void report_path_options(const struct worker *worker)
{
    const struct plugin *plugin = &worker->plugin;

    for (const sb_option *option = (const sb_option *)plugin->options->data; option->name;
         option++) {
        sb_str path = settings_get(plugin->settings, option->name).text;

        if (option->type == SB_OPT_PATH && !(option->flags & SB_OPT_READ_ONLY) && path.ptr)
            link_send(worker->orders.link_fd, LINK_OUTPUT, 0, path);
    }
}

static void back_up(struct worker *worker)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", worker->orders.backup_fd);
    g_autofree char *folder = g_file_read_link(link, &worker->error);

    if (folder && worker->plugin.descriptor.backup &&
        plugin_configure(&worker->plugin, &worker->error))
        plugin_back_up(&worker->plugin, folder, &worker->error);
}

static bool prepare(struct worker *worker)
{
    return plugin_configure(&worker->plugin, &worker->error) &&
           plugin_check(&worker->plugin, &worker->error) && !is_discarded(worker);
}

/* Before the plugin is loaded, which already runs its code. */
static bool enter_sandbox(struct worker *worker)
{
    return !worker->plugin.spec->sandboxed ||
           sandbox_enter(&worker->orders.confinement, &worker->error);
}

static void do_job(struct worker *worker)
{
    if (!receive_spec(worker, &worker->error) || !enter_sandbox(worker) ||
        !plugin_load(&worker->plugin, worker->orders.image_fd, &worker->error))
        return;
    switch (worker->orders.job) {
    case JOB_DESCRIBE:
        describe(worker);
        break;
    case JOB_BACKUP:
        back_up(worker);
        break;
    case JOB_CHECK:
        if (prepare(worker))
            report_path_options(worker);
        break;
    case JOB_DELIVER:
        if (prepare(worker))
            deliver(worker);
        break;
    }
}

void worker_run(struct control *control)
{
    struct worker worker = {
        .control = control,
        .orders = control->orders,
        .is_on_trial = control->orders.on_trial,
        .message.body = g_string_new(NULL),
        .scheduler.durable = control->orders.files.durable,
        .ending = ENDED_REFUSED,
    };

    plugin_init(&worker.plugin, control);
    transaction_init(&worker.transaction, control, &worker.orders.files);
    handlers_init(&worker);
    emit_init(&worker);
    commit_init(&worker);
    callbacks_init(&worker);
    settle_init(&worker);
    pricing_init(&worker);
    position_init(&worker);
    do_job(&worker);
    pricing_clear(&worker);
    settle_clear(&worker);
    callbacks_clear(&worker);
    emit_clear(&worker);
    handlers_clear(&worker);
    transaction_clear(&worker.transaction);
    plugin_clear(&worker.plugin);

    link_send(worker.orders.link_fd, LINK_END, worker.error ? worker.ending : ENDED_WELL,
              sb_str_of(worker.error ? worker.error->message : NULL));
    g_clear_error(&worker.error);
    g_string_free(worker.message.body, true);
}

/* Of this process, if it is a worker. */
static struct {
    pid_t thread;
    int link_fd;
} log_link;

/* The host writes the log, so that a blocked stderr holds up no plugin. Only the
 * worker's own thread may use the link. */
static bool send_log_message(enum log_level level, const char *message)
{
    return gettid() == log_link.thread &&
           link_send(log_link.link_fd, LINK_LOG, level, sb_str_of(message));
}

int worker_main(int control_fd)
{
    struct control *control =
        mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, control_fd, 0);

    /* The host may have died before the request to die with it. */
    if (control == MAP_FAILED || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 ||
        getppid() != control->orders.host)
        return 2;
    /* With it, a plugin could shrink the page under the host. */
    close(control_fd);
    prctl(PR_SET_NAME, "signalbus-work");
    crash_trace_arm(&control->crash_trace);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    if (control->orders.lock_fd > STDERR_FILENO)
        file_lock_keep_from_forks(control->orders.lock_fd);
    if (control->orders.print_fd > STDERR_FILENO)
        streams_divert(control->orders.print_fd, control->orders.log_is_json);
    log_link.thread = gettid();
    log_link.link_fd = control->orders.link_fd;
    log_set_relay(send_log_message);
    worker_run(control);
    log_set_relay(NULL);
    return 0;
}
