/* Values as HTML. Nothing is in a tooltip: what is rounded or shortened has its full form beside
 * it, which the page's "Show in full" box reveals. */
#ifndef RENDER_MARKUP_H
#define RENDER_MARKUP_H

#include "render/show.h"

/* Any text, safe between tags and inside double quotes. */
void markup_text(GString *out, const char *text);

/* The rest are for between tags. */

/* Event text, whole, with its control characters escaped. */
void markup_prose(GString *out, sb_str text);

/* A sentence of ours, in which backticks mark a command. */
void markup_sentence(GString *out, const char *text);

/* The same as markup_prose(), but it shortens a very long name, and says "(no WHAT)" for none. */
void markup_name(GString *out, sb_str name, const char *what);

/* An amount that was rounded to `decimals` places. */
struct rounded {
    sb_total picousd;
    int decimals;
};

struct rounded rounded_alone(sb_total picousd);

/* Rounds exact amounts so that they add up to their sum as rounded_alone() has it. */
void rounded_together(struct rounded *amounts, size_t count);
void rounded_together_to(struct rounded *amounts, size_t count, int decimals);

/* The costs of the table's rows and then of its rest, rounded to add up. Free it. */
struct rounded *rounded_rows(const struct breakdown *table);

void markup_money(GString *out, sb_total picousd, struct rounded shown);

/* The cost in `sums`, after a ≈ if a part is guessed, or else a ≥ if a part is left out. */
void markup_cost(GString *out, const sb_total sums[SUMS], struct rounded shown);

/* What that sign stands for, in words; nothing if the cost is exact. */
void markup_doubts(GString *out, const sb_total sums[SUMS]);

/* Both, with the cost rounded by itself. */
void markup_cost_and_doubts(GString *out, const sb_total sums[SUMS]);
/* For one run, the totals that it or its sub-agents state in place of calls are its spend. */
void markup_run_spend(GString *out, const struct cell *run);

void markup_value(GString *out, const struct column *column, struct value value);

/* Such as "4 min 10 s". */
void markup_elapsed(GString *out, int64_t ns);

/* By a pattern of g_date_time_format(). */
void markup_time(GString *out, GTimeZone *zone, const char *pattern, int64_t ts_ns);

/* Each takes NULL for no link. The second frees the address. */
void markup_begin_link(GString *out, const char *address);
void markup_end_link(GString *out, char *address);

static inline double percent_of(sb_total part, sb_total whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

#endif
