/* The host's diagnostics: one line each on stderr, safe from any thread. */
#ifndef HOST_BASE_LOG_H
#define HOST_BASE_LOG_H

#include "base/log_format.h"

#include <stdint.h>

/* Control characters are escaped, so no argument can forge a second line. A message
 * about an instance starts with "plugin NAME: ". Only the daemon shows the level. */
void log_at(enum log_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define log_error(...) log_at(LEVEL_ERROR, __VA_ARGS__)
#define log_line(...) log_at(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LEVEL_INFO, __VA_ARGS__)

/* Logs each line of what an instance printed, all in one write. */
void log_printed(const char *instance, const char *text);

/* From now on a blocked stderr holds no caller up: lines wait in a bounded queue,
 * and those that do not fit are counted. exit() waits for as long as stderr takes
 * them. Call it once, with the signals blocked that no thread is to get. */
void log_start_queue(void);

/* Offers each message to `relay` first, which returns true if it has passed it on.
 * Call it while there is one thread. */
void log_set_relay(bool (*relay)(enum log_level level, const char *message));

/* Set while a progress bar is on the terminal's last line, which a message then replaces. */
void log_set_erase(bool erase);

/* Thins out a repeating fault: the first ten times are logged, then the 20th,
 * 50th, 100th, 200th and so on. Zero it when the fault is over. */
struct complaint {
    uint64_t count;
};

void log_complain_at(enum log_level level, struct complaint *complaint, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#define log_complain(...) log_complain_at(LEVEL_WARNING, __VA_ARGS__)

#endif
