/* The sentences that tell a reader how far to trust a report's figures. */
#ifndef HOST_REPORT_NOTES_H
#define HOST_REPORT_NOTES_H

#include "report/report.h"

/* Fills `report->notes`, once all else has been read. */
void notes_add(struct report *report, const struct report_query *query);

#endif
