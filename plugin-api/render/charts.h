/* The page's charts. They are boxes sized by CSS, so their text stays legible at any width. */
#ifndef RENDER_CHARTS_H
#define RENDER_CHARTS_H

#include "render/report.h"

/* Spend over time, by model and by agent. */
void charts_write(struct report *report, GString *out);

#endif
