#include "table.h"

#include <signalbus/cut.h>

#define OTHER "other"
#define UNKNOWN "unknown"

enum {
    LONGEST_VALUE = 128,
    ESCAPED_SIZE = 2 * LONGEST_VALUE + 1,
    ROWS_PER_VALUE = 5,
};

void table_init(struct table *table, int labels, size_t columns, size_t most_values)
{
    *table = (struct table){labels, columns, most_values,
                            .rows = sum_table_new(2 * columns * sizeof(signed_total)),
                            .lags = g_new0(signed_total, columns)};
    for (int label = 0; label < labels; label++)
        table->values[label] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void table_clear(struct table *table)
{
    for (int label = 0; label < table->labels; label++)
        g_hash_table_unref(table->values[label]);
    sum_table_free(table->rows);
    g_free(table->lags);
}

/* The format has escapes for three characters only, so other controls become a question mark. */
static void escape(char *out, sb_str name)
{
    for (const char *at = name.ptr; at < name.ptr + name.len; at++) {
        if (*at == '\\' || *at == '"' || *at == '\n')
            *out++ = '\\';
        *out++ = (char)(*at == '\n' ? 'n' : g_ascii_iscntrl(*at) ? '?' : *at);
    }
    *out = '\0';
}

static void remember_value(struct table *table, int label, const char *value)
{
    if (!g_hash_table_contains(table->values[label], value))
        g_hash_table_add(table->values[label], g_strdup(value));
}

/* Writes the value that `name` counts under, and returns the place past its NUL. */
static char *write_value(char *out, struct table *table, int label, sb_str name)
{
    GHashTable *values = table->values[label];

    /* To Prometheus, an empty label is no label. */
    escape(out, name.len ? sb_str_cut(name, LONGEST_VALUE) : sb_str_of(UNKNOWN));
    if (!g_hash_table_contains(values, out)) {
        if (g_hash_table_size(values) >= table->most_values)
            memcpy(out, OTHER, sizeof OTHER);
        remember_value(table, label, out);
    }
    return out + strlen(out) + 1;
}

static signed_total *sums_of(struct table *table, sb_str first, sb_str second)
{
    char key[TABLE_LABELS * ESCAPED_SIZE];
    char *after_first = write_value(key, table, 0, first);
    char *end = table->labels > 1 ? write_value(after_first, table, 1, second) : after_first;
    signed_total *sums = sum_table_use_existing(table->rows, (sb_str){key, (size_t)(end - key)});

    if (sums)
        return sums;
    if (table->labels > 1 && sum_table_count(table->rows) >= table->most_values * ROWS_PER_VALUE) {
        remember_value(table, 1, OTHER);
        end = mempcpy(after_first, OTHER, sizeof OTHER);
    }
    return sum_table_use(table->rows, (sb_str){key, (size_t)(end - key)});
}

struct entry table_entry(struct table *table, sb_str first, sb_str second, int sign)
{
    table->has_lags |= sign < 0;
    return (struct entry){table, sums_of(table, first, second), sign};
}

/* Raises a row's counter by as much as both it and its column are behind. */
static void catch_up(struct table *table, signed_total *counters, size_t column)
{
    signed_total *lag = &counters[table->columns + column];
    signed_total step = MIN(*lag, table->lags[column]);

    if (step <= 0)
        return;
    counters[column] += step;
    *lag -= step;
    table->lags[column] -= step;
}

/* Of the rows with this first value or, given NULL, of all. */
static void catch_up_rows(struct table *table, size_t column, const char *first)
{
    for (size_t i = 0; table->lags[column] > 0 && i < sum_table_count(table->rows); i++) {
        const signed_total *counters = sum_table_row(table->rows, i);

        if (counters[table->columns + column] > 0 &&
            (!first || g_str_equal(first, sum_table_key(table->rows, i).ptr)))
            catch_up(table, sum_table_use_number(table->rows, i), column);
    }
}

/* Rows of the same model come first, so that sums by model lag the least. */
void entry_add_with_lag(const struct entry *entry, size_t column, int64_t amount)
{
    struct table *table = entry->table;
    signed_total change = (signed_total)entry->sign * amount;

    entry->counters[table->columns + column] += change;
    table->lags[column] += change;
    catch_up(table, entry->counters, column);
    if (table->lags[column] <= 0)
        return;
    size_t number = sum_table_number_of(table->rows, entry->counters);
    catch_up_rows(table, column, sum_table_key(table->rows, number).ptr);
    catch_up_rows(table, column, NULL);
}

struct row table_row(const struct table *table, size_t number)
{
    const signed_total *counters = sum_table_row(table->rows, number);
    struct row row = {.counters = counters, .lags = counters + table->columns};
    const char *value = sum_table_key(table->rows, number).ptr;

    for (int label = 0; label < table->labels; label++) {
        row.values[label] = value;
        value += strlen(value) + 1;
    }
    return row;
}

void table_note_loaded(struct table *table)
{
    for (size_t number = 0; number < sum_table_count(table->rows); number++) {
        struct row row = table_row(table, number);

        for (int label = 0; label < table->labels; label++)
            remember_value(table, label, row.values[label]);
        for (size_t column = 0; column < table->columns; column++) {
            table->lags[column] += row.lags[column];
            table->has_lags |= row.lags[column] != 0;
        }
    }
}

static const char *take(sb_str *saved, size_t len)
{
    const char *start = saved->ptr;

    if (len > saved->len)
        return NULL;
    *saved = (sb_str){start + len, saved->len - len};
    return start;
}

static bool load_row(struct table *table, sb_str *saved)
{
    const size_t sums_size = table->columns * sizeof(sb_total);
    const char *key = saved->ptr;

    for (int label = 0; label < table->labels; label++) {
        if (!take(saved, strnlen(saved->ptr, saved->len) + 1))
            return false;
    }
    const char *sums = take(saved, sums_size);
    if (!sums)
        return false;
    memcpy(sum_table_use(table->rows, (sb_str){key, (size_t)(sums - key)}), sums, sums_size);
    return true;
}

/* The number of rows; then for each its key and its counters. */
bool table_load_version_1(struct table *table, sb_str *saved)
{
    guint count;
    const char *bytes = take(saved, sizeof count);

    if (!bytes)
        return false;
    memcpy(&count, bytes, sizeof count);
    for (guint i = 0; i < count; i++) {
        if (!load_row(table, saved))
            return false;
    }
    return true;
}
