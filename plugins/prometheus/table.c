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
                            .rows = sum_table_new(columns * sizeof(sb_total))};
    for (int label = 0; label < labels; label++)
        table->values[label] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void table_clear(struct table *table)
{
    for (int label = 0; label < table->labels; label++)
        g_hash_table_unref(table->values[label]);
    sum_table_free(table->rows);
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

sb_total *table_sums(struct table *table, sb_str first, sb_str second)
{
    char key[TABLE_LABELS * ESCAPED_SIZE];
    char *after_first = write_value(key, table, 0, first);
    char *end = table->labels > 1 ? write_value(after_first, table, 1, second) : after_first;
    sb_total *sums = sum_table_use_existing(table->rows, (sb_str){key, (size_t)(end - key)});

    if (sums)
        return sums;
    if (table->labels > 1 && sum_table_count(table->rows) >= table->most_values * ROWS_PER_VALUE) {
        remember_value(table, 1, OTHER);
        end = mempcpy(after_first, OTHER, sizeof OTHER);
    }
    return sum_table_use(table->rows, (sb_str){key, (size_t)(end - key)});
}

struct row table_row(const struct table *table, size_t number)
{
    struct row row = {.sums = sum_table_row(table->rows, number)};
    const char *value = sum_table_key(table->rows, number).ptr;

    for (int label = 0; label < table->labels; label++) {
        row.values[label] = value;
        value += strlen(value) + 1;
    }
    return row;
}

/* The number of rows; then for each its key and its sums. */
void table_save(const struct table *table, GString *out)
{
    guint count = (guint)sum_table_count(table->rows);

    sb_text_add(out, &count, sizeof count);
    for (guint i = 0; i < count; i++) {
        sb_str key = sum_table_key(table->rows, i);

        sb_text_add(out, key.ptr, key.len);
        sb_text_add(out, sum_table_row(table->rows, i), table->columns * sizeof(sb_total));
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
        const char *value = take(saved, strnlen(saved->ptr, saved->len) + 1);

        if (!value)
            return false;
        remember_value(table, label, value);
    }
    const char *sums = take(saved, sums_size);
    if (!sums)
        return false;
    memcpy(sum_table_use(table->rows, (sb_str){key, (size_t)(sums - key)}), sums, sums_size);
    return true;
}

bool table_load(struct table *table, sb_str *saved)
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
