/* The host's diagnostics: one line each on stderr, safe from any thread. */
#ifndef HOST_BASE_LOG_H
#define HOST_BASE_LOG_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Control characters are escaped, so no argument can forge a second line. */
void log_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Set while a progress bar is on the terminal's last line, which a message then replaces. */
void log_set_erase(bool erase);

/* Thins out a repeating fault: the first ten times are logged, then the 20th,
 * 50th, 100th, 200th and so on. Zero it when the fault is over. */
struct complaint {
    uint64_t count;
};

void log_complain(struct complaint *complaint, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
