/* A page's charts. They are boxes sized by CSS, so their text stays legible at any width. */
#ifndef RENDER_CHARTS_H
#define RENDER_CHARTS_H

#include "render/axis.h"
#include "render/html.h"

enum {
    CHART_COLOURS = 6, /* The dearest get one each, and the others share grey. */
    CHART_BARS = 6,
};

/* What chart_over_time() needs to be asked, for columns that are divided `by` that. */
struct question chart_question(struct axis axis, struct by by);
void chart_over_time(const struct page *page, const char *title, struct axis axis,
                     const struct breakdown *series);

/* The first rows of a table by one dimension. `is_coloured` if the columns are divided by it too.
 */
void chart_bars(const struct page *page, const struct breakdown *table, bool is_coloured);

/* Opens a <div class=plot> with round amounts up its side, and returns the topmost. */
sb_total chart_begin_plot(GString *out, sb_total tallest);

#endif
