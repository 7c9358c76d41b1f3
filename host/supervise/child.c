#include "supervise/child.h"

#include "base/error.h"
#include "base/io.h"
#include "base/log.h"
#include "common/clock.h"
#include "supervise/backtrace.h"
#include "supervise/confine.h"
#include "worker/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HALF_MESSAGE_SECONDS = 10,
    INSPECT_EVERY_MS = 200,
    TRACE_WAIT_MS = 2000,
    EXIT_WAIT_MS = 5000
};

static const char TIMED_OUT[] = "timed out";
static const char TOO_LARGE[] = "passed its memory_limit";

static void *run_thread(void *control)
{
    int link_fd = ((struct control *)control)->orders.link_fd;

    worker_run(control);
    close(link_fd);
    return NULL;
}

/* A session of its own keeps the terminal's Ctrl-C from it, and lets us end all that it starts. */
static int spawn(struct child *child, const struct spec *spec, int control_fd)
{
    const struct orders *orders = &child->control->orders;
    const int passed[] = {control_fd,
                          orders->link_fd,
                          orders->image_fd,
                          orders->journal_fd,
                          orders->journal_shared_fd,
                          orders->lock_fd,
                          orders->files.aside,
                          orders->files.slots[0],
                          orders->files.slots[1],
                          orders->files.writes,
                          orders->backup_fd,
                          orders->print_fd,
                          orders->confinement.rules_fd};
    g_autofree char *number = g_strdup_printf("%d", control_fd);
    g_auto(GStrv) environment = g_strdupv(spec->environment);
    char *argv[] = {"signalbus", "worker", (char *)spec->name, number, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    if (child->sandbox)
        environment = sandbox_adapt_environment(child->sandbox, environment);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++) {
        if (passed[i] > STDERR_FILENO)
            posix_spawn_file_actions_adddup2(&actions, passed[i], passed[i]);
    }
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    /* This path still leads to our own binary after an upgrade has replaced the file. */
    int cause =
        posix_spawn(&child->pid, "/proc/self/exe", &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

/* Only the daemon has a log to keep in order. Under a command, a plugin prints as it likes. */
static int spawn_with_prints(struct child *child, const struct spec *spec, int control_fd)
{
    struct orders *orders = &child->control->orders;
    AUTO_FD print_fd = -1;

    if (log_format_get() != LOG_FORMAT_COMMAND &&
        !prints_open(&child->prints, spec->name, &print_fd))
        return errno;
    orders->print_fd = print_fd;
    orders->log_is_json = log_format_get() == LOG_FORMAT_JSON;
    return spawn(child, spec, control_fd);
}

static int start_thread(struct child *child)
{
    int cause = pthread_create(&child->thread, NULL, run_thread, child->control);

    if (!cause)
        pthread_getcpuclockid(child->thread, &child->cpu_clock);
    return cause;
}

/* Takes over the sandbox, if there is one. */
static bool start_worker(struct child *child, const struct spec *spec, struct orders orders,
                         bool threaded, struct sandbox *sandbox, GError **error)
{
    g_autoptr(GBytes) section = section_pack(spec->section);
    AUTO_FD control_fd = -1;
    struct control *control = io_shared_new("control", sizeof *control, &control_fd);
    int pair[2];

    if (!control || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        error_set_errno(error, "cannot start a worker");
        if (control)
            munmap(control, sizeof *control);
        sandbox_free(sandbox);
        return false;
    }
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){HALF_MESSAGE_SECONDS},
               sizeof(struct timeval));
    *child = (struct child){
        .control = control,
        .link_fd = pair[0],
        .message.body = g_string_new(NULL),
        .prints.fd = -1,
        .sandbox = sandbox,
        .started_ms = clock_ms(),
        .timeout_ms = spec->timeout_ms,
        .memory_limit = spec->memory_limit,
        .last_beat_ms = clock_ms(),
        .ending = ENDED_DEAD,
    };
    orders.host = getpid();
    orders.link_fd = pair[1];
    orders.image_fd = spec->image_fd;
    g_strlcpy(orders.timezone, spec->timezone ? spec->timezone : "", sizeof orders.timezone);
    child->control->orders = orders;
    child->control->single_commits = orders.search.single_commits;

    errno = threaded ? start_thread(child) : spawn_with_prints(child, spec, control_fd);
    if (errno || !threaded)
        io_close(&pair[1]);
    if (errno) {
        error_set_errno(error, "cannot start a worker");
        child_clear(child);
        return false;
    }
    link_send(child->link_fd, LINK_SECTION, 0,
              (sb_str){g_bytes_get_data(section, NULL), g_bytes_get_size(section)});
    return true;
}

bool child_start(struct child *child, const struct spec *spec, struct orders orders, bool threaded,
                 const atomic_bool *cancel, GError **error)
{
    struct sandbox *sandbox = NULL;

    if (spec->sandboxed && !(sandbox = confine(spec, &orders, cancel, error)))
        return false;
    bool has_started = start_worker(child, spec, orders, threaded, sandbox, error);

    if (spec->sandboxed)
        close(orders.confinement.rules_fd);
    if (!has_started)
        return false;
    child->prints.sandbox = sandbox;
    return true;
}

struct resources child_resources(const struct child *child)
{
    return child->pid ? resources_of_process(child->pid) : resources_of_thread(child->cpu_clock);
}

void child_kill(struct child *child, const char *because)
{
    if (child->pid && !child->killed_because) {
        child->killed_because = because;
        kill(child->pid, SIGKILL);
    }
}

/* It stays a zombie, so that its number cannot yet name another process. */
static bool is_in_state(const struct child *child, int state)
{
    siginfo_t info = {0};

    return child->pid && waitid(P_PID, (id_t)child->pid, &info, state | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid != 0;
}

static bool has_exited(const struct child *child)
{
    return is_in_state(child, WEXITED);
}

static void wait_for_exit(struct child *child, int64_t wait_ms)
{
    int64_t deadline_ms = clock_ms() + wait_ms;

    for (gulong pause_us = 20; !has_exited(child) && clock_ms() < deadline_ms;
         pause_us = MIN(pause_us * 5 / 4, 10000)) {
        prints_read(&child->prints);
        g_usleep(pause_us);
    }
}

/* It first gets the chance to record where it hangs. */
static void kill_hung(struct child *child)
{
    if (child->pid && !child->killed_because && !is_in_state(child, WSTOPPED) &&
        tgkill(child->pid, child->pid, CRASH_HANG_SIGNAL) == 0)
        wait_for_exit(child, TRACE_WAIT_MS);
    child_kill(child, TIMED_OUT);
}

static void watch_for_hang(struct child *child)
{
    uint64_t beat = child->control->beat;
    int64_t now_ms = clock_ms();

    child->is_hung = false;
    if (beat != child->last_beat ||
        (child->control->phase == PHASE_HOST && !is_in_state(child, WSTOPPED))) {
        child->last_beat = beat;
        child->last_beat_ms = now_ms;
    } else if (now_ms - child->last_beat_ms >= child->timeout_ms) {
        child->is_hung = !child->pid;
        kill_hung(child);
    }
}

static void look_for_replaced_file(struct child *child)
{
    if (!child->replaced && child->sandbox && child->control->orders.job == JOB_DELIVER)
        child->replaced = sandbox_find_replaced(child->sandbox);
}

static void inspect(struct child *child)
{
    if (clock_ms() < child->next_inspection_ms)
        return;
    child->next_inspection_ms = clock_ms() + INSPECT_EVERY_MS;
    if (child->memory_limit && child_resources(child).memory_bytes > child->memory_limit)
        child_kill(child, TOO_LARGE);
    look_for_replaced_file(child);
}

/* False if no event has suffered from this fault, and a new sandbox may mend it. */
static bool explain_fault(struct child *child)
{
    struct message *message = &child->message;
    bool is_harmless = message->type == LINK_RETRYING || message->number == LINK_NO_EVENT;

    look_for_replaced_file(child);
    if (child->replaced && is_harmless)
        return false;
    sandbox_add_advice(child->sandbox, message->body);
    return true;
}

static void note_end(struct child *child)
{
    struct message *message = &child->message;

    child->ending = MIN(message->number, ENDED_DEAD);
    if (child->ending != ENDED_WELL)
        look_for_replaced_file(child);
    if (child->ending != ENDED_DEAD && child->replaced)
        child->ending = ENDED_WELL;
    if (child->ending == ENDED_WELL)
        return;
    if (child->sandbox)
        sandbox_add_advice(child->sandbox, message->body);
    child->end_text = g_strdup(message->body->str);
}

enum child_news child_poll(struct child *child, int wake_fd, int wait_ms)
{
    struct pollfd fds[] = {{child->link_fd, POLLIN}, {wake_fd, POLLIN}, {child->prints.fd, POLLIN}};
    struct message *message = &child->message;

    if (child->memory_limit || child->sandbox)
        wait_ms = MIN(wait_ms, INSPECT_EVERY_MS);
    poll(fds, G_N_ELEMENTS(fds), (int)MIN(wait_ms, child->timeout_ms / 8 + 1));
    if (fds[2].revents)
        prints_read(&child->prints);
    watch_for_hang(child);
    inspect(child);
    /* Something that the plugin forked may be holding the link open. */
    if (!fds[0].revents)
        return has_exited(child) && !io_readable(child->link_fd, 0) ? CHILD_GONE : CHILD_QUIET;
    if (!link_receive(child->link_fd, message))
        return CHILD_GONE;
    if (message->type == LINK_LOG) {
        log_at(CLAMP(message->number, LEVEL_ERROR, LEVEL_INFO), "%s", message->body->str);
        return CHILD_QUIET;
    }
    if (child->sandbox && (message->type == LINK_FAILED || message->type == LINK_RETRYING))
        return explain_fault(child) ? CHILD_MESSAGE : CHILD_QUIET;
    if (message->type != LINK_END)
        return CHILD_MESSAGE;
    note_end(child);
    return CHILD_GONE;
}

static int collect_process(struct child *child)
{
    int status = 0;

    wait_for_exit(child, EXIT_WAIT_MS);
    if (!has_exited(child))
        child_kill(child, "would not exit");
    kill(-child->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    prints_close(&child->prints);
    return status;
}

static char *describe_death(const struct child *child, int status)
{
    g_autofree char *place = control_describe(child->control, child->control->phase);

    if (child->killed_because == TIMED_OUT)
        return g_strdup_printf("%s after %gs %s", TIMED_OUT, (double)child->timeout_ms / 1000,
                               place);
    if (child->killed_because == TOO_LARGE) {
        g_autofree char *limit = g_format_size_full(child->memory_limit, G_FORMAT_SIZE_IEC_UNITS);

        return g_strdup_printf("%s of %s %s", TOO_LARGE, limit, place);
    }
    if (child->killed_because)
        return g_strdup_printf("%s %s", child->killed_because, place);
    if (WIFSIGNALED(status))
        return g_strdup_printf("crashed with SIG%s (%s) %s", sigabbrev_np(WTERMSIG(status)),
                               g_strsignal(WTERMSIG(status)), place);
    return g_strdup_printf("exited with status %d %s", WEXITSTATUS(status), place);
}

void child_abandon(struct child *child)
{
    control_request(child->control, REQUEST_STOP | REQUEST_DISCARD);
    pthread_detach(child->thread);
    child->killed_because = TIMED_OUT;
    child->is_abandoned = true;
}

void child_reap(struct child *child, const struct spec *spec)
{
    int status = 0;

    if (child->pid)
        status = collect_process(child);
    else if (!child->is_abandoned)
        pthread_join(child->thread, NULL);
    if (child->ending == ENDED_DEAD || (child->ending == ENDED_WELL && status != 0)) {
        g_autofree char *death = describe_death(child, status);
        g_autofree char *function = backtrace_report(&child->control->crash_trace, spec);

        child->ending = ENDED_DEAD;
        g_free(child->end_text);
        child->end_text =
            function ? g_strdup_printf("%s, in %s", death, function) : g_strdup(death);
    }
}

void child_clear(struct child *child)
{
    if (!child->is_abandoned)
        munmap(child->control, sizeof *child->control);
    io_close(&child->link_fd);
    prints_close(&child->prints);
    sandbox_free(child->sandbox);
    g_string_free(child->message.body, true);
    g_free(child->end_text);
}
