/* Writes "VERSION TYPE SEQ ID" for each event that it acknowledges, and
 * misbehaves on demand: on events whose `service` is "bad", or on all of them. */
#include <inttypes.h>
#include <signal.h>
#include <signalbus/plugin.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION "v1"
#endif

enum fault {
    NONE,
    FAIL,
    RETRY,
    SEGFAULT,
    ABORT,
    EXIT,
    HANG
};
enum place {
    HANDLER,
    EVERY_EVENT,
    FLUSH,
    INIT,
    FINI
};

static const sb_option options[] = {
    {.name = "file", .type = SB_OPT_PATH, .fallback = "-"},
    {.name = "on", .type = SB_OPT_TYPES},
    {.name = "fault",
     .type = SB_OPT_CHOICE,
     .fallback = "none",
     .choices = "none|fail|retry|segfault|abort|exit|hang"},
    {.name = "in",
     .type = SB_OPT_CHOICE,
     .fallback = "handler",
     .choices = "handler|every-event|flush|init|fini"},
    {.name = "cured_by", .type = SB_OPT_PATH, .help = "No fault happens while this file exists."},
    {.name = "delay", .type = SB_OPT_DURATION, .fallback = "0"},
    {.name = "init_delay", .type = SB_OPT_DURATION, .fallback = "0"},
    {.name = "forks", .type = SB_OPT_PATH, .help = "A child lives while this file exists."},
    {.name = "stamps", .type = SB_OPT_INT, .fallback = "0", .help = "Ends lines with the pid."},
    {0},
};

struct probe {
    sb_file *file;
    bool holds_bad;
};

static sb_status misbehave(const sb_host *host, enum place place)
{
    const char *cure = host->option(host, "cured_by").text.ptr;

    if (host->option(host, "in").integer != place || (cure && access(cure, F_OK) == 0))
        return SB_OK;
    switch (host->option(host, "fault").integer) {
    case FAIL:
        return host->fail(host, SB_FAIL, "asked to fail");
    case RETRY:
        return host->fail(host, SB_RETRY, "asked to retry");
    case SEGFAULT:
        return raise(SIGSEGV);
    case ABORT:
        abort();
    case EXIT:
        exit(0);
    case HANG:
        for (;;)
            pause();
    default:
        return SB_OK;
    }
}

static sb_status note(const sb_host *host, const sb_event *event, void *user)
{
    struct probe *probe = user;
    bool is_bad = sb_str_equal(event->service, sb_str_of("bad"));
    sb_status status = is_bad ? misbehave(host, HANDLER) : SB_OK;
    int64_t delay_ms = host->option(host, "delay").integer;
    char line[256];

    if (status != SB_OK || (status = misbehave(host, EVERY_EVENT)) != SB_OK)
        return status;
    if (delay_ms)
        usleep((useconds_t)delay_ms * 1000);
    probe->holds_bad |= is_bad;
    snprintf(line, sizeof line, VERSION " %.80s %" PRIu64 " %.80s\n", event->type.ptr, event->seq,
             event->id.ptr ? event->id.ptr : "-");
    if (host->option(host, "stamps").integer)
        snprintf(line + strlen(line) - 1, 16, " %d\n", getpid());
    host->write(host, probe->file, line, strlen(line));
    return SB_OK;
}

static sb_status flush(const sb_host *host, void *user)
{
    struct probe *probe = user;
    sb_status status = probe->holds_bad ? misbehave(host, FLUSH) : SB_OK;

    probe->holds_bad = status == SB_RETRY;
    return status;
}

static void fork_child(const char *leash)
{
    if (!leash || fork() != 0)
        return;
    for (int tenths = 0; tenths < 600 && access(leash, F_OK) == 0; tenths++)
        usleep(100000);
    _exit(0);
}

static sb_status init(const sb_host *host, void **user)
{
    usleep((useconds_t)host->option(host, "init_delay").integer * 1000);
    sb_status status = misbehave(host, INIT);
    struct probe probe = {host->open_file(host, host->option(host, "file").text.ptr)};

    if (status != SB_OK || !probe.file)
        return SB_FAIL;
    *(struct probe *)(*user = malloc(sizeof probe)) = probe;
    fork_child(host->option(host, "forks").text.ptr);
    return host->on_listed(host, note, *user);
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    free(user);
    return misbehave(host, FINI);
}

SB_PLUGIN(.name = "probe", .options = options, .init = init, .flush = flush, .fini = fini);
