#include "worker/streams.h"

#include <fcntl.h>
#include <unistd.h>

static int data_fds[] = {[STDOUT_FILENO] = STDOUT_FILENO, [STDERR_FILENO] = STDERR_FILENO};

int streams_open(int stream)
{
    return fcntl(data_fds[stream], F_DUPFD_CLOEXEC, 0);
}

void streams_divert(int print_fd, bool log_is_json)
{
    int kept = log_is_json ? STDOUT_FILENO : STDERR_FILENO;

    data_fds[kept] = streams_open(kept);
    dup2(print_fd, STDERR_FILENO);
    if (log_is_json)
        dup2(print_fd, STDOUT_FILENO);
    close(print_fd);
}
