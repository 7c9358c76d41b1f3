/* The formats that only the command has. Each works as those in render/report.h do. */
#ifndef HOST_REPORT_FORMATS_H
#define HOST_REPORT_FORMATS_H

#include "render/report.h"

void report_write_table(struct report *report, GString *out);
void report_write_json(struct report *report, GString *out);

/* CSV has no place for notes and listings, so they go to the log. */
void report_write_csv_and_log(struct report *report, GString *out);

#endif
