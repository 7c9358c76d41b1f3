/* Aligned tables for a terminal. Money keeps every digit. */
#ifndef HOST_REPORT_GRID_H
#define HOST_REPORT_GRID_H

#include "render/sheet.h"

/* A value with the marks that say it is not exact: > for "at least", and ~ for "about". */
void grid_show_value(GString *out, const struct column *column, struct value value, int decimals);

/* Clears the sheet. */
void grid_print(const struct report *report, struct sheet sheet, bool with_total, GString *out);

#endif
