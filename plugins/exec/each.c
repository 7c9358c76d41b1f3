#include "each.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

/* Stdin is a file in memory, so a program need not read it, whatever its size. */
static bool start(const struct command *command, struct group *group, const GString *line,
                  struct member *member)
{
    int input = memfd_create("event", MFD_CLOEXEC);

    if (input < 0)
        return false;
    errno = ENOSPC; /* What a short write means. */
    bool started = pwrite(input, line->str, line->len, 0) == (ssize_t)line->len &&
                   group_start(group, command, input, -1, member);
    close(input);
    return started;
}

sb_status each_run(const sb_host *host, const struct command *command, struct group *group,
                   const sb_event *event)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct member member;

    command_add_line(host, line, event);
    if (!start(command, group, line, &member))
        return command_blame_start(host, command);
    bool ended = group_await(&member, command->patience_ms);
    if (!ended)
        group_alarm(&member, command);
    int status = group_reap(&member);
    if (!ended) {
        group_end(group);
        return command_blame_timeout(host, SB_FAIL);
    }
    if (status == 0)
        return SB_OK;
    bool temporary = WIFEXITED(status) && WEXITSTATUS(status) == EX_TEMPFAIL;
    return group_blame(host, temporary ? SB_RETRY : SB_FAIL, status);
}
