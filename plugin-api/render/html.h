/* The parts of a page, which the static report and the console share. Each appends HTML. */
#ifndef RENDER_HTML_H
#define RENDER_HTML_H

#include "ledger/comparison.h"
#include "ledger/timeline.h"
#include "render/markup.h"
#include "render/report.h"

/* Where a page leads. Each returns an address to free, or NULL if there is none. */
struct links {
    char *(*to_row)(const void *data, const struct breakdown *table, const struct cell *row);
    char *(*to_period)(const void *data, struct span period);
    char *(*to_run)(const void *data, sb_str id, sb_str service);
};

struct page {
    GString *out;
    GTimeZone *zone;
    const struct links *links;   /* NULL for a page without any. */
    const void *data;            /* For them. */
    const struct report *report; /* For report_drain(). May be NULL. */
};

extern const char report_css[];

/* html.c */

/* Up to the title; a style sheet is to follow. */
void html_begin_head(GString *out, const char *title);
void html_notes(const struct page *page, const GPtrArray *notes);
void html_empty(const struct page *page, const char *title, const char *sentence);
/* `remark` may be NULL. The caller closes the <section>. */
void html_begin_section(const struct page *page, const char *title, const char *remark);
/* With the key to the signs, and the box that shows all in full. */
void html_footer(const struct page *page);

/* html_figures.c: the headline figures. Each takes a value, and then any number of details. */

void html_begin_figures(const struct page *page, const char *lead_title);
void html_next_figure(const struct page *page, const char *title);
/* Starts a detail with these words. */
void html_detail(const struct page *page, const char *words);
void html_count_detail(const struct page *page, const char *words, sb_total count);
void html_end_figures(const struct page *page);
void html_totals(const struct page *page, const struct cell *total);

/* html_table.c */

/* A table never scrolls or cuts a number: where it would not fit, its rows become cards, with
 * the first cell and the amount on top. `headings` ends with NULL, and a "<" before one aligns it
 * left. */
void html_begin_table(const struct page *page, const char *const *headings);
/* Starts any other cell, with the heading that it has on a card. */
void html_cell(const struct page *page, const char *heading, bool is_empty);
void html_end_table(const struct page *page, size_t omitted);

/* The row's values for its grouping, as a link. */
void html_row_name(const struct page *page, const struct breakdown *table, const struct cell *row);
/* A whole section. `total` may be NULL. */
void html_breakdown(const struct page *page, const char *title, const struct breakdown *table,
                    const struct cell *total);
void html_listing(const struct page *page, const struct listing *listing);

/* html_changes.c: a sentence on the change, and a table. `basis` is such as "its usual". */

void html_change_in_words(const struct page *page, const struct comparison *comparison,
                          const char *basis);
void html_changes(const struct page *page, const struct comparison *comparison,
                  const char *earlier_heading);

/* html_run.c: all that is known of a run that was found. */
void html_run(const struct page *page, const struct timeline *timeline);

#endif
