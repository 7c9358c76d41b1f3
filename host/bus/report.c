/* Writes each report as one line, whatever the event's type is called. */
#include "report.h"

#include "kind.h"

#include <inttypes.h>
#include <pthread.h>
#include <signalbus/cut.h>
#include <signalbus/escape.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    LONGEST_TYPE = 128,
};

static void report(const sb_event *event, const char *problem)
{
    char escaped[SB_ESCAPE_MAX(LONGEST_TYPE) + 1];
    sb_str type = bus_event_type(event);
    bool cut = type.len > LONGEST_TYPE;
    int cancel_state;

    *sb_escape(escaped, sb_str_cut(type, LONGEST_TYPE), SB_ESCAPE_JSON) = '\0';
    /* Cancelled here, the thread would leave its emit half done. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    fprintf(stderr, "signalbus: event \"%s%s\" seq %" PRIu64 ": %s\n", escaped, cut ? "..." : "",
            event->seq, problem);
    pthread_setcancelstate(cancel_state, NULL);
}

void bus_report_failure(const sb_event *event, sb_bus_handler handler, sb_status status)
{
    char problem[80];

    snprintf(problem, sizeof problem, "handler %#" PRIxPTR " failed with status %" PRId32,
             (uintptr_t)handler, status);
    report(event, problem);
}

void bus_report_wrong_kind(const sb_event *event)
{
    report(event, "its `kind` is not this type's SB_KIND_..., so the type's handlers did not run");
}
