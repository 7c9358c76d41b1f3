/* A worker's stdout and stderr. What a plugin prints there is for the log, and what it
 * opens as a file is data, which must stay as it is. */
#ifndef HOST_WORKER_STREAMS_H
#define HOST_WORKER_STREAMS_H

#include <stdbool.h>

/* Sends what is printed on stderr to `print_fd`, which it closes. A JSON log must have no
 * other lines, so it also takes stdout's prints and stderr's data. Call it while there is one
 * thread. */
void streams_divert(int print_fd, bool log_is_json);

/* A new descriptor for data on STDOUT_FILENO or STDERR_FILENO, or -1 with errno set. */
int streams_open(int stream);

#endif
