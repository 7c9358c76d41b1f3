/* `signalbus run`: files in, through a journal in memory, to every plugin. */
#include "base/error.h"
#include "base/log.h"
#include "cli/cli.h"
#include "cli/progress.h"
#include "common/clock.h"
#include "config/plugin_files.h"
#include "input/file.h"
#include "input/folder.h"
#include "supervise/fleet.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* These bound memory. */
enum {
    MOST_UNDELIVERED = 8 << 20, /* Input waits while a plugin is this far behind. */
    MOST_QUEUED_FILES = 4096
};

struct job {
    struct context context;
    GPtrArray *instances;
    struct progress_bar bar;
    int64_t stop_timeout_ms;
    bool cut_short; /* By a signal, or because every plugin was given up. */
    bool incomplete;
    uint64_t logs_found; /* In the current folder: files of sessions or of events. */

    struct appender appender;
    GPtrArray *queued; /* The names of the files that are to be read next. */
    guint opened;      /* How many of those. */
    bool is_in_folder;
};

struct input {
    struct input_file file;
    struct job *job;
    GError *error;
};

static int interrupt_fd;
static unsigned grace_seconds;

static void note_interrupt(int number)
{
    eventfd_write(interrupt_fd, 1); // NOLINT(bugprone-signal-handler): it is one write()
    alarm(grace_seconds);
}

static void give_up_waiting(int number)
{
    static const char message[] = "signalbus: the plugins did not finish within stop_timeout\n";

    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_INCOMPLETE);
}

/* The first signal ends the input, so that totals are still written. The second kills. */
static void catch_interrupts(int64_t stop_timeout_ms)
{
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};

    interrupt_fd = eventfd(0, EFD_CLOEXEC);
    grace_seconds = (unsigned)CLAMP((stop_timeout_ms + 999) / 1000, 1, INT32_MAX);
    signal(SIGALRM, give_up_waiting);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static bool wait_for_input(const struct reading *file, void *data)
{
    const struct input *input = data;
    struct job *job = input->job;
    struct pollfd fds[] = {{interrupt_fd, POLLIN}, {file->fd, POLLIN}};

    if (input->error)
        return false;
    if (file->size)
        progress_bar_update(&job->bar, file->name, file->done, file->size);
    else
        progress_bar_erase(&job->bar);
    if (!journal_wait_for_readers(job->context.journal, MOST_UNDELIVERED) &&
        job->instances->len > 0) {
        job->cut_short = true;
        return false;
    }
    TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1));
    if (fds[0].revents)
        log_line("interrupted; finishing the events that were read");
    job->cut_short = fds[0].revents != 0;
    return !job->cut_short;
}

/* A file that cannot be opened takes its turn too, so that messages come in order. */
static struct reading *open_next(void *data)
{
    struct job *job = data;

    if (job->cut_short || job->opened == job->queued->len)
        return NULL;
    struct input *input = g_new0(struct input, 1);
    input->job = job;
    input_file_open(&input->file, job->queued->pdata[job->opened], job->is_in_folder,
                    &input->error);
    job->opened++;
    input->file.reading.gate = wait_for_input;
    input->file.reading.gate_data = input;
    return &input->file.reading;
}

static void finish_file(struct reading *reading, GError *read_error, void *data)
{
    struct job *job = data;
    g_autofree struct input *input = reading->gate_data;
    g_autoptr(GError) error = input->error ? input->error : read_error;
    const struct session *session = &input->file.stream.source.session;

    appender_wait(&job->appender, error ? NULL : &error);
    if (error)
        log_line("%s", error->message);
    job->incomplete |= error != NULL;
    job->logs_found += session->format || !session->is_expected;
    input_file_close(&input->file);
}

static void read_queued(struct job *job)
{
    job->opened = 0;
    reading_run_series((struct reading_series){open_next, finish_file, job}, &job->appender);
    g_ptr_array_set_size(job->queued, 0);
    progress_bar_erase(&job->bar);
    job->incomplete |= job->cut_short;
}

static bool queue_file(const char *name, void *data)
{
    struct job *job = data;

    g_ptr_array_add(job->queued, g_strdup(name));
    if (job->queued->len == MOST_QUEUED_FILES)
        read_queued(job);
    return !job->cut_short;
}

static void read_folder(struct job *job, const char *name)
{
    g_autoptr(GError) error = NULL;

    read_queued(job);
    if (job->cut_short)
        return;
    job->logs_found = 0;
    job->is_in_folder = true;
    folder_each_log(name, queue_file, job, &error);
    read_queued(job);
    job->is_in_folder = false;
    if (!error && job->logs_found == 0 && !job->cut_short)
        error_set(&error, "no file in %s holds a coding CLI's session or events", name);
    if (error)
        log_line("%s", error->message);
    job->incomplete |= error != NULL;
}

static void read_operands(struct job *job, char **names)
{
    g_autoptr(GPtrArray) queued = g_ptr_array_new_with_free_func(g_free);

    job->queued = queued;
    job->appender = appender_new(job->context.intake, INPUT_FILES);
    if (!*names)
        queue_file("-", job);
    for (; *names && !job->cut_short; names++) {
        if (!g_str_equal(*names, "-") && g_file_test(*names, G_FILE_TEST_IS_DIR))
            read_folder(job, *names);
        else
            queue_file(*names, job);
    }
    read_queued(job);
    job->queued = NULL;
}

static void summarize_plugin(struct job *job, struct instance *instance)
{
    struct instance_status status = instance_status(instance);

    if (status.state == STATE_GIVEN_UP)
        log_line("plugin %s: given up, with a backlog of %" PRIu64, status.name, status.backlog);
    if (status.failed > 0)
        log_line("plugin %s: %" PRIu64 " event%s failed", status.name, status.failed,
                 status.failed == 1 ? "" : "s");
    job->incomplete |= status.troubled || status.state == STATE_GIVEN_UP;
    instance_status_clear(&status);
}

static void summarize_transforms(struct job *job)
{
    g_autoptr(GArray) statuses = intake_transform_statuses(job->context.intake);

    for (guint i = 0; i < statuses->len; i++) {
        const struct transform_status *status =
            &g_array_index(statuses, struct transform_status, i);

        log_line("transform %s: %" PRIu64 " changed, %" PRIu64 " dropped", status->name,
                 status->changed, status->dropped);
    }
}

static void summarize(struct job *job)
{
    struct intake_status input = intake_status(job->context.intake);

    if (input.refused > 1)
        log_line("%" PRIu64 " events were refused", input.refused);
    if (input.counts.duplicates > 0)
        log_line("%" PRIu64 " repeated event%s counted only once", input.counts.duplicates,
                 input.counts.duplicates == 1 ? " was" : "s were");
    summarize_transforms(job);
    job->incomplete |= input.refused > 0;
    for (guint i = 0; i < job->instances->len; i++)
        summarize_plugin(job, job->instances->pdata[i]);
}

/* A plugin that declares events may emit its last ones in `fini`, and the others are to get them.
 */
static void finish_emitters(struct job *job)
{
    for (guint i = 0; i < job->instances->len; i++) {
        struct instance *instance = job->instances->pdata[i];
        g_autofree char *emitted = plugin_file_event_types(instance_spec(instance)->path);

        if (!*emitted)
            continue;
        instance_ask_to_stop(instance, true, CLOCK_NEVER);
        instance_wait_stopped(instance);
        journal_wait_for_readers(job->context.journal, 0);
    }
}

static int deliver_all(struct job *job, char **names)
{
    catch_interrupts(job->stop_timeout_ms);
    read_operands(job, names);
    intake_tick(job->context.intake, true);
    for (guint i = 0; i < job->instances->len; i++)
        instance_hurry(job->instances->pdata[i]);
    /* What a plugin emits is journalled before it commits, so this waits for that too. */
    journal_wait_for_readers(job->context.journal, 0);
    finish_emitters(job);
    fleet_stop(job->instances, true, CLOCK_NEVER);
    summarize(job);
    return job->incomplete ? EXIT_INCOMPLETE : EXIT_DONE;
}

static bool any_may_use_stdout(const GPtrArray *specs)
{
    for (guint i = 0; i < specs->len; i++) {
        const struct entry *file = section_find(((struct spec *)specs->pdata[i])->section, "file");

        if (!file || g_str_equal(file->value, "-"))
            return true;
    }
    return false;
}

static bool prepare(struct job *job, const char *path, GError **error)
{
    struct config *config = config_load(path, error);
    g_autoptr(GPtrArray) specs = config ? fleet_load_specs(config, error) : NULL;
    struct intake_rules rules = {0};

    if (specs && intake_rules_load(&rules, config, error)) {
        job->context.intake = intake_new(job->context.journal, &rules, NULL, error);
        job->stop_timeout_ms = settings_get(config->host, "stop_timeout").integer;
    }
    intake_rules_clear(&rules);
    config_free(config);
    if (!specs || !job->context.intake)
        return false;
    if (specs->len == 0)
        log_line("%s lists no [plugin NAME], so events are only checked", path);
    job->bar = progress_bar_new(any_may_use_stdout(specs));
    return fleet_open(job->instances, &job->context, specs, error) &&
           fleet_start(job->instances, true, error);
}

static bool inputs_exist(char **names, GError **error)
{
    for (; *names; names++) {
        if (!g_str_equal(*names, "-") && access(*names, R_OK) != 0)
            return error_set_errno(error, "cannot open %s", *names);
    }
    return true;
}

static int run_files(const struct invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    struct job job = {
        .context = {journal_open_memory(), .lock_fd = -1},
        .instances = g_ptr_array_new_with_free_func((GDestroyNotify)instance_close),
    };
    int status;

    if (inputs_exist(invocation->operands, &error) && prepare(&job, invocation->config, &error)) {
        status = deliver_all(&job, invocation->operands);
    } else {
        status = cli_fail(EXIT_USAGE, error);
        fleet_stop(job.instances, false, CLOCK_NEVER);
    }
    g_ptr_array_unref(job.instances);
    intake_free(job.context.intake);
    journal_close(job.context.journal);
    return status;
}

const struct command command_run = {
    .name = "run",
    .starts_plugins = true,
    .operands = "[FILE | FOLDER]...",
    .summary = "Hands the events of files, or of stdin, to the plugins.",
    .details =
        "A file may be compressed, or be a session of Claude Code, Codex or Gemini CLI.\n"
        "It returns when every plugin is done. It opens no port and leaves state_dir alone,\n"
        "but for the secret of a transform's hashes.",
    .run = run_files,
    .most_operands = ANY_NUMBER,
};
