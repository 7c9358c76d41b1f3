/* Exact sums for each pair of label values, with a cap on the number of pairs.
 * What does not fit is added under "other", so totals stay exact. A row is never
 * removed or merged: to Prometheus that would be a reset or a jump.
 *
 * Amendments take from sums, and a counter must never fall. So each sum is a counter
 * and a lag, which is what the counter is behind by; below 0, what it is ahead by.
 * The counters of a column rise only while their total is behind, and then those that
 * are behind rise. A call that moves from one row to another is so never in two counters.
 */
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
    const signed_total *counters;
    const signed_total *lags;
};

struct table {
    int labels;
    size_t columns;
    size_t most_values; /* Of one label. */
    GHashTable *values[TABLE_LABELS];
    struct sum_table *rows; /* Counters and then lags, by their values, each with a NUL. */
    signed_total *lags;     /* The total of each column. Between additions, none is above 0. */
    bool has_lags;
};

/* An event on its way into a row, or out of it. */
struct entry {
    struct table *table;
    signed_total *counters;
    int sign; /* 1, or -1 to take it out. Take a form out before its successor goes in. */
};

void table_init(struct table *table, int labels, size_t columns, size_t most_values);
void table_clear(struct table *table);

/* For the row that these names count under. A table with one label ignores `second`. */
struct entry table_entry(struct table *table, sb_str first, sb_str second, int sign);

void entry_add_with_lag(const struct entry *entry, size_t column, int64_t amount);

static inline void entry_add(const struct entry *entry, size_t column, int64_t amount)
{
    if (entry->table->has_lags)
        entry_add_with_lag(entry, column, amount);
    else
        entry->counters[column] += amount;
}

/* Rows are numbered from the oldest. The result lives until the next table_entry(). */
struct row table_row(const struct table *table, size_t number);

/* Takes version 1 of the saved form off the start of `saved`. False if it is cut short. */
bool table_load_version_1(struct table *table, sb_str *saved);

/* Call it once `rows` are loaded. */
void table_note_loaded(struct table *table);

#endif
