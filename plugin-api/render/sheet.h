/* Any table of a report as rows of values, for the formats that treat all tables alike. */
#ifndef RENDER_SHEET_H
#define RENDER_SHEET_H

#include "render/report.h"

struct sheet {
    GArray *columns;
    size_t rows;
    size_t omitted;

    const struct breakdown *table; /* Either these three, */
    const struct cell *rest;
    const struct cell *total;
    const struct listing *listing; /* or this. */
};

/* Rows of a chapter's sheet, beside those from 0 up. Their keys are null. */
#define SHEET_REST (SIZE_MAX - 1)
#define SHEET_TOTAL SIZE_MAX

struct sheet sheet_of_chapter(const struct report *report, const struct chapter *chapter,
                              bool for_people);
struct sheet sheet_of_listing(const struct listing *listing, bool for_people);
void sheet_clear(struct sheet *sheet);

/* Its text lives until the next. */
struct value sheet_value(const struct sheet *sheet, size_t row, size_t column);

#endif
