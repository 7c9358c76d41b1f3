/* The stack of a worker that crashed or hung, as it leaves that for the host. */
#ifndef HOST_WORKER_CRASH_TRACE_H
#define HOST_WORKER_CRASH_TRACE_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Has a worker's thread record its stack, and then end the process with SIGKILL. */
#define CRASH_HANG_SIGNAL (SIGRTMAX - 1)

/* The loader knows a plugin's private copy by its descriptor's path while it is being loaded, and
 * from then on by the plugin's real path with this before it. */
#define CRASH_COPY_MARK "/."

enum {
    CRASH_MOST_FRAMES = 32
};

struct crash_frame {
    uint64_t offset;  /* In `file`; the address itself if that is "?". */
    uint64_t repeats; /* How many more such frames follow, in a recursion. */
    char file[496];   /* Empty for the host's own binary. */
};

struct crash_trace {
    uint32_t count;
    struct crash_frame frames[CRASH_MOST_FRAMES]; /* The innermost first. */
};

static inline bool crash_file_is_copy(const char *file)
{
    return g_str_has_prefix(file, CRASH_COPY_MARK "/") || g_str_has_prefix(file, "/proc/");
}

/* From now on, a fatal signal in this process fills `trace` in before it takes its course. */
void crash_trace_arm(struct crash_trace *trace);

#endif
