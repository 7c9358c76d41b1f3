#include "table.h"

#include <signalbus/cut.h>

#define OTHER "other"
#define UNKNOWN "unknown"

enum {
    LONGEST_VALUE = 128,
    ROWS_PER_VALUE = 5,
};

/* Values are interned, so their addresses stand for them. */
static guint row_hash(const void *row)
{
    const char *const *values = row;

    return g_direct_hash(values[0]) * 31 + g_direct_hash(values[1]);
}

static gboolean row_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(const char *[TABLE_LABELS])) == 0;
}

void table_init(struct table *table, int labels, size_t columns, size_t most_values)
{
    *table =
        (struct table){labels, columns, most_values, .index = g_hash_table_new(row_hash, row_equal),
                       .rows = g_ptr_array_new_with_free_func(g_free)};
    for (int label = 0; label < labels; label++)
        table->values[label] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void table_clear(struct table *table)
{
    for (int label = 0; label < table->labels; label++)
        g_hash_table_unref(table->values[label]);
    g_hash_table_unref(table->index);
    g_ptr_array_unref(table->rows);
}

static const char *intern(GHashTable *values, const char *value)
{
    char *known = g_hash_table_lookup(values, value);

    if (!known)
        g_hash_table_add(values, known = g_strdup(value));
    return known;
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

static const char *value_for(struct table *table, int label, sb_str name)
{
    GHashTable *values = table->values[label];
    char text[2 * LONGEST_VALUE + 1];

    /* To Prometheus, an empty label is no label. */
    escape(text, name.len ? sb_str_cut(name, LONGEST_VALUE) : sb_str_of(UNKNOWN));
    const char *known = g_hash_table_lookup(values, text);
    if (known)
        return known;
    return intern(values, g_hash_table_size(values) < table->most_values ? text : OTHER);
}

static struct row *add_row(struct table *table, const char *values[TABLE_LABELS])
{
    struct row *row = g_malloc0(sizeof *row + table->columns * sizeof *row->sums);

    memcpy(row->values, values, sizeof row->values);
    g_ptr_array_add(table->rows, row);
    g_hash_table_add(table->index, row);
    return row;
}

sb_total *table_sums(struct table *table, sb_str first, sb_str second)
{
    const char *values[TABLE_LABELS] = {value_for(table, 0, first),
                                        table->labels > 1 ? value_for(table, 1, second) : NULL};
    struct row *row = g_hash_table_lookup(table->index, values);

    if (!row && values[1] && table->rows->len >= table->most_values * ROWS_PER_VALUE) {
        values[1] = intern(table->values[1], OTHER);
        row = g_hash_table_lookup(table->index, values);
    }
    return (row ? row : add_row(table, values))->sums;
}

/* The number of rows; then for each its values, each with a NUL, and its sums. */
void table_save(const struct table *table, GString *out)
{
    sb_text_add(out, &table->rows->len, sizeof table->rows->len);
    for (guint i = 0; i < table->rows->len; i++) {
        const struct row *row = table->rows->pdata[i];

        for (int label = 0; label < table->labels; label++)
            sb_text_add(out, row->values[label], strlen(row->values[label]) + 1);
        sb_text_add(out, row->sums, table->columns * sizeof *row->sums);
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

bool table_load(struct table *table, sb_str *saved)
{
    const size_t sums_size = table->columns * sizeof(sb_total);
    guint count;
    const char *bytes = take(saved, sizeof count);

    if (!bytes)
        return false;
    for (memcpy(&count, bytes, sizeof count); count > 0; count--) {
        const char *values[TABLE_LABELS] = {0};

        for (int label = 0; label < table->labels; label++) {
            if (!(bytes = take(saved, strnlen(saved->ptr, saved->len) + 1)))
                return false;
            values[label] = intern(table->values[label], bytes);
        }
        if (!(bytes = take(saved, sums_size)))
            return false;
        memcpy(add_row(table, values)->sums, bytes, sums_size);
    }
    return true;
}
