/* Puts the stack of a dead worker into words. */
#ifndef HOST_SUPERVISE_BACKTRACE_H
#define HOST_SUPERVISE_BACKTRACE_H

#include "worker/crash_trace.h"
#include "worker/spec.h"

/* Logs the trace, unless the same one was logged lately. Returns its most telling place, such as
 * "parse at mine.c:12", or NULL. Free it. For any thread. */
char *backtrace_report(const struct crash_trace *trace, const struct spec *spec);

#endif
