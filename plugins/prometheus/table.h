/* Exact sums for each pair of label values, with a cap on the number of pairs.
 * What does not fit is added under "other", so totals stay exact. A row is never
 * removed or merged: to Prometheus that would be a reset or a jump. */
#ifndef PROMETHEUS_TABLE_H
#define PROMETHEUS_TABLE_H

#include <signalbus/text.h>
#include <stdbool.h>

enum {
    TABLE_LABELS = 2,
};

struct row {
    const char *values[TABLE_LABELS]; /* Escaped for the text format; NULL past the last label. */
    sb_total sums[];
};

struct table {
    int labels;
    size_t columns;
    size_t most_values; /* Of one label. */
    GHashTable *values[TABLE_LABELS];
    GHashTable *index;
    GPtrArray *rows; /* Oldest first. */
};

void table_init(struct table *table, int labels, size_t columns, size_t most_values);
void table_clear(struct table *table);

/* The sums that these names count under. A table with one label ignores `second`. */
sb_total *table_sums(struct table *table, sb_str first, sb_str second);

/* Appends the saved form. */
void table_save(const struct table *table, GString *out);

/* Takes the saved form off the start of `saved`. False if it is cut short. */
bool table_load(struct table *table, sb_str *saved);

#endif
