/* The sentences that tell a reader how far to trust a report's figures. */
#ifndef RENDER_NOTES_H
#define RENDER_NOTES_H

#include "render/report.h"

/* Fills `report->notes`, once all else has been read. */
void notes_add(struct report *report, const struct report_query *query);

#endif
