/* Exact sums for each pair of label values, with a cap on the number of pairs.
 * What does not fit is added under "other", so totals stay exact. A row is never
 * removed or merged: to Prometheus that would be a reset or a jump. */
#ifndef PROMETHEUS_TABLE_H
#define PROMETHEUS_TABLE_H

#include "common/sum_table.h"

#include <signalbus/text.h>
#include <stdbool.h>

enum {
    TABLE_LABELS = 2,
};

struct row {
    const char *values[TABLE_LABELS]; /* Escaped for the text format; NULL past the last label. */
    const sb_total *sums;
};

struct table {
    int labels;
    size_t columns;
    size_t most_values; /* Of one label. */
    GHashTable *values[TABLE_LABELS];
    struct sum_table *rows; /* By their values, each with a NUL. */
};

void table_init(struct table *table, int labels, size_t columns, size_t most_values);
void table_clear(struct table *table);

/* The sums that these names count under. A table with one label ignores `second`. */
sb_total *table_sums(struct table *table, sb_str first, sb_str second);

/* Rows are numbered from the oldest. The result lives until the next table_sums(). */
struct row table_row(const struct table *table, size_t number);

/* Appends the saved form. */
void table_save(const struct table *table, GString *out);

/* Takes the saved form off the start of `saved`. False if it is cut short. */
bool table_load(struct table *table, sb_str *saved);

#endif
