/* A worker's life, from the section that the host sends to LINK_END. */
#include "base/error.h"
#include "base/log.h"
#include "worker/internal.h"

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

    worker->spec = spec_new(section, error);
    section_free(section);
    if (!worker->spec)
        return false;
    worker->api.instance = worker->spec->name;
    worker->api.timeout_ms = worker->spec->timeout_ms;
    worker->api.durable = worker->orders.files.durable;
    return true;
}

static bool resume_from_cursor(struct worker *worker, GError **error)
{
    struct cursor *cursor = &worker->committed;

    if (!cursor_load(cursor, &worker->orders.files, error))
        return false;
    files_roll_back(worker);
    /* Another plugin under the same name would misread the state. */
    if (cursor->state && g_str_equal(cursor->plugin, worker->plugin.name))
        worker->state = g_bytes_ref(cursor->state);
    worker->progress = cursor->progress;
    worker->progress.closed = false;
    return true;
}

/* The files' lengths are stored before anything that init wrote goes into them. */
static bool commit_start(struct worker *worker)
{
    struct cursor *cursor = &worker->committed;

    if (!g_str_equal(cursor->plugin, worker->plugin.name))
        g_clear_pointer(&cursor->state, g_bytes_unref);
    g_free(cursor->plugin);
    cursor->plugin = g_strdup(worker->plugin.name);
    cursor->progress = worker->progress;
    worker->ending = ENDED_STUCK;
    return files_sync(worker, &worker->error) &&
           cursor_save(cursor, &worker->orders.files, &worker->error);
}

static void finish(struct worker *worker)
{
    worker->delivery.event = NULL;
    bool committed = !worker->error && !worker->torn && commit(worker);
    bool finished = committed && worker->control->requests & REQUEST_FINISH;
    worker_call(worker, PHASE_FINI);
    sb_status status =
        worker->plugin.fini ? worker->plugin.fini(&worker->api, worker->user, finished) : SB_OK;
    worker_enter(worker, PHASE_HOST);
    if (status != SB_OK)
        failure_report(worker, LINK_FAILED, PHASE_FINI);

    worker->progress.closed = true;
    if (!committed || !commit_store(worker))
        files_roll_back(worker);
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
    if (resume_from_cursor(worker, &worker->error) && plugin_init(worker, &worker->error)) {
        g_autofree char *paths = callbacks_paths(worker);

        if (commit_start(worker) && link_send(orders->link_fd, LINK_READY, 0, sb_str_of(paths)))
            deliver_until_stopped(worker);
        finish(worker);
    }
    reader_clear(&worker->aside_reader);
    reader_clear(&worker->reader);
    cursor_clear(&worker->committed);
    munmap((void *)worker->journal, sizeof *worker->journal);
}

static void do_job(struct worker *worker)
{
    if (!receive_spec(worker, &worker->error) || !plugin_load(worker, &worker->error))
        return;
    if (worker->orders.job == JOB_DESCRIBE) {
        g_autoptr(GBytes) description = plugin_describe(worker);
        sb_str bytes = {g_bytes_get_data(description, NULL), g_bytes_get_size(description)};

        link_send(worker->orders.link_fd, LINK_DESCRIPTION, 0, bytes);
    } else if (plugin_configure(worker, &worker->error) && worker->orders.job == JOB_DELIVER) {
        deliver(worker);
    }
}

void worker_run(struct control *control)
{
    struct worker worker = {
        .control = control,
        .orders = control->orders,
        .message.body = g_string_new(NULL),
        .options = g_array_new(true, true, sizeof(sb_option)),
        .aside = g_string_new(NULL),
        .ending = ENDED_REFUSED,
    };

    api_init(&worker);
    handlers_init(&worker);
    emit_init(&worker);
    files_init(&worker);
    callbacks_init(&worker);
    settle_init(&worker);
    do_job(&worker);
    settle_clear(&worker);
    callbacks_clear(&worker);
    files_clear(&worker);
    emit_clear(&worker);
    handlers_clear(&worker);
    api_clear(&worker);

    link_send(worker.orders.link_fd, LINK_END, worker.error ? worker.ending : ENDED_WELL,
              sb_str_of(worker.error ? worker.error->message : NULL));
    g_clear_error(&worker.error);
    filter_free(worker.when);
    g_strfreev(worker.types);
    settings_free(worker.settings);
    spec_free(worker.spec);
    g_array_unref(worker.options);
    g_string_free(worker.aside, true);
    g_string_free(worker.message.body, true);
}

/* Of this process, if it is a worker. */
static struct {
    pid_t thread;
    int link_fd;
} log_link;

/* The host writes the log, so that a blocked stderr holds up no plugin. Only the
 * worker's own thread may use the link. */
static bool send_log_message(const char *message)
{
    return gettid() == log_link.thread &&
           link_send(log_link.link_fd, LINK_LOG, 0, sb_str_of(message));
}

int worker_main(int control_fd)
{
    struct control *control =
        mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, control_fd, 0);

    /* The host may have died before the request to die with it. */
    if (control == MAP_FAILED || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 ||
        getppid() != control->orders.host)
        return 2;
    prctl(PR_SET_NAME, "signalbus-work");
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    log_link.thread = gettid();
    log_link.link_fd = control->orders.link_fd;
    log_set_relay(send_log_message);
    worker_run(control);
    log_set_relay(NULL);
    return 0;
}
