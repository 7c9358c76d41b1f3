/* Hands events to a program in any language. They travel on its stdin only, never in its
 * arguments or environment, and no shell reads the command. */
#include "each.h"
#include "stream.h"
#include "watch.h"

enum {
    MODE_EACH,
    MODE_STREAM
};

static const sb_option options[] = {
    {.name = "command",
     .flags = SB_OPT_REQUIRED | SB_OPT_CODE,
     .help = "The program and its arguments, quoted as in a shell but run without one."},
    {.name = "mode",
     .type = SB_OPT_CHOICE,
     .choices = "each|stream",
     .fallback = "each",
     .help = "A process for each event, or one that answers lines on descriptor 3."},
    {.name = "on", .type = SB_OPT_TYPES, .help = "The types to hand over; by default, all."},
    {.name = "folder",
     .type = SB_OPT_PATH,
     .flags = SB_OPT_READ_ONLY,
     .fallback = ".",
     .help = "The working folder, from which a relative program is found too."},
    {.name = "env",
     .flags = SB_OPT_FAMILY | SB_OPT_SECRET,
     .help = "A variable to add to the program's environment."},
    {.name = "batch",
     .type = SB_OPT_INT,
     .fallback = "2000",
     .help = "In stream mode, the most events that wait for answers at once."},
    {0},
};

struct exec {
    struct command command;
    struct group group;
    bool streams;
    struct stream stream;
};

static sb_status hand_over(const sb_host *host, const sb_event *event, void *user)
{
    struct exec *exec = user;

    return exec->streams ? stream_add(&exec->stream, event)
                         : each_run(host, &exec->command, &exec->group, event);
}

static sb_status flush(const sb_host *host, void *user)
{
    struct exec *exec = user;

    return exec->streams ? stream_drain(&exec->stream) : SB_OK;
}

static sb_status check(const sb_host *host)
{
    struct command command;

    if (host->option(host, "batch").integer == 0)
        return host->fail(host, SB_FAIL, "batch: expected 1 or more");
    sb_status status = command_read(host, &command);
    if (status == SB_OK)
        command_note_closed_script(host, &command);
    command_clear(&command);
    return status;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct exec *exec = user;
    sb_status status = exec->streams ? stream_close(&exec->stream) : SB_OK;

    group_end(&exec->group);
    command_clear(&exec->command);
    g_free(exec);
    return finished ? status : SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    struct exec *exec = *user = g_new0(struct exec, 1);
    sb_status status = command_read(host, &exec->command);

    if (status == SB_OK)
        watch_command(host, &exec->command);
    exec->streams = status == SB_OK && host->option(host, "mode").integer == MODE_STREAM;
    if (exec->streams)
        status = stream_open(&exec->stream, host, &exec->command, &exec->group);
    if (status == SB_OK)
        return host->on_listed(host, hand_over, exec);
    fini(host, exec, 0);
    return SB_FAIL;
}

SB_PLUGIN(.name = "exec", .help = "Hands events to a program in any language.", .options = options,
          .check = check, .init = init, .flush = flush, .fini = fini);
