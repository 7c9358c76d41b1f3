/* Values as HTML. What these append is safe between tags and inside double quotes. */
#ifndef RENDER_MARKUP_H
#define RENDER_MARKUP_H

#include "render/show.h"

void markup_text(GString *out, const char *text);

/* See show_name(). */
void markup_name(GString *out, sb_str name, const char *what);

/* Between tags only: a row's cost, rounded, with every digit in its tooltip. */
void markup_cost(GString *out, const struct cell *row);

/* Between tags only: the same for any value. */
void markup_value(GString *out, const struct column *column, struct value value);

#endif
