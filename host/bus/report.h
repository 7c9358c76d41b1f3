/* The bus's lines on stderr. They name an event by type and seq only. */
#ifndef BUS_REPORT_H
#define BUS_REPORT_H

#include <signalbus/bus.h>

__attribute__((cold)) void bus_report_failure(const sb_event *event, sb_bus_handler handler,
                                              sb_status status);

/* The event has a built-in type's name but not its kind. */
__attribute__((cold)) void bus_report_wrong_kind(const sb_event *event);

#endif
