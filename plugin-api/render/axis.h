/* The stretch of time that a chart shows. */
#ifndef RENDER_AXIS_H
#define RENDER_AXIS_H

#include "ledger/reader.h"

struct axis {
    struct span span;
    enum unit unit;
};

/* With the finest unit that gives a readable number of columns. */
struct axis axis_over(struct span span);

/* Over the reader's entries, but for any that lie a year or more from the latest past ones:
 * one event dated 1970 would leave no room for the rest. */
struct axis axis_of_entries(const struct ledger_reader *reader);

#endif
