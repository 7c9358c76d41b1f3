/* The host's diagnostics: one line each on stderr, safe from any thread. */
#ifndef HOST_BASE_LOG_H
#define HOST_BASE_LOG_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Control characters are escaped, so no argument can forge a second line. */
void log_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* From now on a blocked stderr holds no caller up: lines wait in a bounded queue,
 * and those that do not fit are counted. exit() waits for as long as stderr takes
 * them. Call it once, with the signals blocked that no thread is to get. */
void log_start_queue(void);

/* Offers each message to `relay` first, which returns true if it has passed it on.
 * Call it while there is one thread. */
void log_set_relay(bool (*relay)(const char *message));

/* Set while a progress bar is on the terminal's last line, which a message then replaces. */
void log_set_erase(bool erase);

/* Thins out a repeating fault: the first ten times are logged, then the 20th,
 * 50th, 100th, 200th and so on. Zero it when the fault is over. */
struct complaint {
    uint64_t count;
};

void log_complain(struct complaint *complaint, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
