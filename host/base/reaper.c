#include "base/reaper.h"

#include "base/log.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIGNAL_STATUS = 128 /* A shell adds the number of the signal to this. */
};

static void collect_ended(pid_t child)
{
    int status;

    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == child)
            _exit(WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status));
    }
}

/* A terminal sends its Ctrl-C to both of us, and a second one would cut the shutdown short. */
static bool child_has_it_too(const siginfo_t *signal)
{
    return signal->si_signo == SIGINT && signal->si_code == SI_KERNEL;
}

static _Noreturn void reap_until_end(pid_t child, const sigset_t *signals)
{
    for (;;) {
        siginfo_t signal;
        int number = sigwaitinfo(signals, &signal);

        if (number == SIGCHLD)
            collect_ended(child);
        else if (number > 0 && !child_has_it_too(&signal))
            kill(child, number);
    }
}

void reaper_start_if_first(void)
{
    sigset_t all, before;

    if (getpid() != 1)
        return;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t child = fork();
    if (child < 0) {
        log_error("cannot fork: %s", g_strerror(errno));
        exit(EXIT_FAILURE);
    }
    if (child > 0)
        reap_until_end(child, &all);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
