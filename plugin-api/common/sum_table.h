/* Sums by key: rows of one size, numbered in the order of their first use.
 *
 * The owner says what a row holds and how many there may be; sum_state.h saves
 * them. A row keeps its number, and only the functions named sum_table_use...
 * hand one out for writing, so they see every row that changes.
 *
 * Pointers to rows and keys live until a key is added or the table is emptied.
 */
#ifndef COMMON_SUM_TABLE_H
#define COMMON_SUM_TABLE_H

#include <glib.h>
#include <signalbus/format.h>
#include <stdbool.h>

/* A sum that amendments take from. It is below 0 while one has come before its call. */
__extension__ typedef __int128 signed_total;

static inline sb_total at_least_zero(signed_total sum)
{
    return sum > 0 ? (sb_total)sum : 0;
}

struct sum_table;

struct sum_table *sum_table_new(size_t row_size);
void sum_table_free(struct sum_table *table);
void sum_table_empty(struct sum_table *table);

/* The row to add to. A key is any bytes. A new one is copied, and gets a row of zeros. */
void *sum_table_use(struct sum_table *table, sb_str key);

/* The same, but NULL for a new key. */
void *sum_table_use_existing(struct sum_table *table, sb_str key);

/* The same for the row of this number. */
void *sum_table_use_number(struct sum_table *table, size_t number);

/* The row to read, or NULL. */
const void *sum_table_find(const struct sum_table *table, sb_str key);

size_t sum_table_count(const struct sum_table *table);
const void *sum_table_row(const struct sum_table *table, size_t number);
size_t sum_table_number_of(const struct sum_table *table, const void *row);

/* A NUL follows the key. */
sb_str sum_table_key(const struct sum_table *table, size_t number);

size_t sum_table_row_size(const struct sum_table *table);

/* The numbers, as uint32_t, of the rows that were handed out for writing since
 * sum_table_note_saved(). NULL if that was never called, or the table was emptied since. */
const GArray *sum_table_changes(const struct sum_table *table);
void sum_table_note_saved(struct sum_table *table);

#endif
