/* A progress bar on stderr. It shows only on a terminal that plugins do not
 * print to as well, and only once the work has taken a while. */
#ifndef HOST_CLI_PROGRESS_H
#define HOST_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress_bar {
    bool enabled;
    bool shown;
    int64_t next_ms;
};

struct progress_bar progress_bar_new(bool plugins_use_stdout);
void progress_bar_update(struct progress_bar *bar, const char *name, uint64_t done, uint64_t total);
void progress_bar_erase(struct progress_bar *bar);

#endif
