#include "group.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWERS_FD = 3
};

/* A `leader` of 0 starts a new group. Returns 0 with errno set on failure. */
static pid_t spawn(const struct command *command, pid_t leader, int input, int answers)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigset_t none;
    pid_t pid = 0;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (answers >= 0)
        posix_spawn_file_actions_adddup2(&actions, answers, ANSWERS_FD);
    posix_spawn_file_actions_addclosefrom_np(&actions, ANSWERS_FD + (answers >= 0));
    posix_spawn_file_actions_addchdir_np(&actions, command->folder);
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setpgroup(&attributes, leader);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETPGROUP);
    int cause = posix_spawn(&pid, command->program, &actions, &attributes, command->arguments,
                            command->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = cause;
    return cause ? 0 : pid;
}

static bool start_leader(struct group *group)
{
    /* The kernel sends SIGHUP to a group that the worker's death orphans, if a member is stopped.
     */
    char *arguments[] = {"signalbus-exec", "-c", "trap '' HUP INT TERM; read _; kill -KILL 0",
                         NULL};
    char *environment[] = {NULL};
    const struct command guard = {"/bin/sh", arguments, environment, "/"};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *group = (struct group){spawn(&guard, 0, ends[0], -1), ends[1]};
    close(ends[0]);
    if (!group->leader)
        close(ends[1]);
    return group->leader != 0;
}

static bool has_leader(const struct group *group)
{
    siginfo_t info = {0};

    return group->leader &&
           waitid(P_PID, (id_t)group->leader, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid == 0;
}

bool group_start(struct group *group, const struct command *command, int input, int answers,
                 struct member *member)
{
    if (!has_leader(group)) {
        group_end(group);
        if (!start_leader(group))
            return false;
    }
    member->pid = spawn(command, group->leader, input, answers);
    if (!member->pid)
        return false;
    member->exit_fd = pidfd_open(member->pid, 0);
    if (member->exit_fd >= 0)
        return true;
    int cause = errno;
    group_reap(member);
    errno = cause;
    return false;
}

bool group_await(const struct member *member, int64_t ms)
{
    struct pollfd exited = {member->exit_fd, POLLIN};

    return TEMP_FAILURE_RETRY(poll(&exited, 1, (int)MIN(ms, INT_MAX))) > 0;
}

void group_alarm(const struct member *member, const struct command *command)
{
    kill(member->pid, SIGALRM);
    group_await(member, command->last_words_ms);
}

int group_reap(struct member *member)
{
    int status = 0;

    kill(member->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(member->pid, &status, 0));
    if (member->exit_fd >= 0)
        close(member->exit_fd);
    *member = (struct member){0};
    return status;
}

void group_end(struct group *group)
{
    if (!group->leader)
        return;
    kill(-group->leader, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(group->leader, NULL, 0));
    close(group->lifeline);
    group->leader = 0;
}

sb_status group_blame(const sb_host *host, sb_status status, int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return host->fail(host, status, "the program was ended by signal %d (%s)",
                          WTERMSIG(wait_status), g_strsignal(WTERMSIG(wait_status)));
    return host->fail(host, status, "the program exited with status %d", WEXITSTATUS(wait_status));
}
