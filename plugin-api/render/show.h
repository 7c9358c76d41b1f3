/* Values as text. Each function appends to `out`. */
#ifndef RENDER_SHOW_H
#define RENDER_SHOW_H

#include "render/columns.h"

#include <signalbus/text.h>

/* For programs: a value that is neither text nor null, with every digit and no unit. */
void show_plain(GString *out, enum value_type type, struct value value);

/* The rest are for people. */

/* 1,234,567 */
void show_count(GString *out, sb_total count);

/* 1,234 calls, or 1 call */
void show_count_of(GString *out, sb_total count, const char *thing);

/* A line that counts the rows left out of a table, if any were. */
void show_omitted(GString *out, size_t rows);

/* $1,234.5678: with every digit. */
void show_exact_money(GString *out, sb_total picousd);

/* $1,234.50: rounded to `decimals` places, from 2 to 12. */
void show_money(GString *out, sb_total picousd, int decimals);

/* The places that show an amount exactly, and those that show enough of it at a glance. */
int decimals_exact(sb_total picousd);
int decimals_brief(sb_total picousd);

/* A name with its control characters escaped and, if it is very long, without its middle.
 * For a missing one, "(no WHAT)". */
void show_name(GString *out, sb_str name, const char *what);

/* Any value of a column. `decimals` is for money. */
void show_value(GString *out, const struct column *column, struct value value, int decimals);

/* The same for a type other than text. */
void show_amount(GString *out, enum value_type type, struct value value, int decimals);

#endif
