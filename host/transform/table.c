#include "transform/table.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/name.h"
#include "config/config.h"
#include "transform/csv.h"

#include <signalbus/text.h>
#include <unistd.h>

#define SEPARATOR_LINE "sep=" /* Excel's way to name the separator. */

enum {
    LARGEST_FILE = 64 << 20,
    SAMPLED_ROWS = 1000
};

struct pair {
    sb_str key; /* First, so that a key alone finds it. */
    sb_str value;
    int line;
    char text[];
};

struct lookup_table {
    GHashTable *pairs;
};

/* The first three cells of a row that are not empty. */
struct row {
    GString *cells[3];
    struct csv_place places[3];
    int positions[3]; /* Among all the row's cells, from 0. */
    int filled;       /* How many are not empty, up to 3. */
    int width;
};

static void row_init(struct row *row)
{
    for (size_t i = 0; i < G_N_ELEMENTS(row->cells); i++)
        row->cells[i] = g_string_new(NULL);
}

static void row_clear(struct row *row)
{
    for (size_t i = 0; i < G_N_ELEMENTS(row->cells); i++)
        g_string_free(row->cells[i], true);
}

#define AUTO_ROW __attribute__((cleanup(row_clear))) struct row

static bool read_row(struct csv_reader *reader, struct row *row, GError **error)
{
    row->filled = row->width = 0;
    do {
        int next = MIN(row->filled, 2);

        if (!csv_read_cell(reader, row->cells[next], error))
            return false;
        if (row->cells[next]->len > 0 && row->filled <= 2) {
            row->places[next] = reader->cell_place;
            row->positions[next] = row->width;
            row->filled++;
        }
        row->width++;
    } while (!reader->has_row_ended);
    return true;
}

/* How well a separator fits: it should split each row, and best into two cells. */
static int fit_of(const char *text, char separator)
{
    struct csv_reader reader = csv_start(text, separator);
    AUTO_ROW row;
    int fit = 0;

    row_init(&row);
    for (int i = 0; i < SAMPLED_ROWS && *reader.at && read_row(&reader, &row, NULL); i++) {
        if (row.width > 1)
            fit += row.filled <= 2 ? 3 : 2;
    }
    return fit;
}

static bool find_separator(const char *text, char *separator, GError **error)
{
    size_t prefix = strlen(SEPARATOR_LINE);
    int best = 0;
    bool is_tied = false;

    *separator = ',';
    if (g_str_has_prefix(text, SEPARATOR_LINE) && text[prefix] && strchr(",;\t|", text[prefix])) {
        *separator = text[prefix];
        return true;
    }
    for (const char *candidate = ",;\t|"; *candidate; candidate++) {
        int fit = fit_of(text, *candidate);

        is_tied = fit == best || (is_tied && fit < best);
        if (fit > best)
            *separator = *candidate;
        best = MAX(best, fit);
    }
    return best == 0 || !is_tied ||
           csv_refuse((struct csv_place){1, 1}, error,
                      "more than one character could separate the columns; "
                      "add a first line such as " SEPARATOR_LINE ";");
}

static bool is_title(const GString *cell, const char *field)
{
    const char *dot = strrchr(field, '.');

    return g_ascii_strcasecmp(cell->str, field) == 0 ||
           (dot && g_ascii_strcasecmp(cell->str, dot + 1) == 0);
}

static bool add_pair(struct lookup_table *table, const struct row *row, GError **error)
{
    sb_str key = sb_text_view(row->cells[0]);
    sb_str value = sb_text_view(row->cells[1]);
    const struct pair *first = g_hash_table_lookup(table->pairs, &key);

    if (first && !sb_str_equal(first->value, value)) {
        g_autofree char *cause =
            g_strdup_printf("this key has another value on line %d", first->line);

        return csv_refuse(row->places[0], error, cause);
    }
    if (first)
        return true;
    struct pair *pair = g_malloc(sizeof *pair + key.len + value.len);
    *pair = (struct pair){
        {pair->text, key.len}, {pair->text + key.len, value.len}, row->places[0].line};
    memcpy(mempcpy(pair->text, key.ptr, key.len), value.ptr, value.len);
    g_hash_table_add(table->pairs, pair);
    return true;
}

/* `columns` has the positions of the first pair, which the others must share. */
static bool check_row(const struct row *row, const int columns[2], GError **error)
{
    if (row->filled > 2)
        return csv_refuse(row->places[2], error,
                          "expected two columns; quote a cell that holds the separator");
    if (row->width == 1)
        return csv_refuse(row->places[0], error, "expected a key, the separator and a value");
    for (int i = 0; i < row->filled; i++) {
        if (row->positions[i] != columns[i])
            return csv_refuse(row->places[i], error,
                              i == 0 ? "the row has no key" : "the value is in another column");
    }
    return true;
}

/* A title, a note or a key with no value adds nothing. */
static bool read_pairs(struct lookup_table *table, struct csv_reader *reader,
                       struct table_titles titles, GError **error)
{
    AUTO_ROW row;
    int columns[2] = {0};

    row_init(&row);
    while (*reader->at) {
        if (!read_row(reader, &row, error))
            return false;
        bool is_first = columns[1] == 0;
        if (row.filled == 0 || (row.filled == 1 && (is_first || row.cells[0]->str[0] == '#')))
            continue;
        if (is_first)
            memcpy(columns, row.positions, sizeof columns);
        if (!check_row(&row, columns, error))
            return false;
        bool is_header =
            is_first && is_title(row.cells[0], titles.key) && is_title(row.cells[1], titles.value);
        if (row.filled == 2 && !is_header && !add_pair(table, &row, error))
            return false;
    }
    return g_hash_table_size(table->pairs) > 0 ||
           csv_refuse((struct csv_place){1, 1}, error, "expected rows of a key and a value");
}

static guint hash_key(const void *data)
{
    const sb_str *key = data;

    return (guint)hash_64(key->ptr, key->len, 0);
}

static gboolean are_keys_equal(const void *a, const void *b)
{
    return name_equal(*(const sb_str *)a, *(const sb_str *)b);
}

struct lookup_table *lookup_table_parse(sb_str bytes, struct table_titles titles, GError **error)
{
    g_autofree char *text = csv_decode(bytes.ptr, bytes.len, error);
    char separator;

    if (!text || !find_separator(text, &separator, error))
        return NULL;
    struct csv_reader reader = csv_start(text, separator);
    struct lookup_table *table = g_new(struct lookup_table, 1);

    table->pairs = g_hash_table_new_full(hash_key, are_keys_equal, g_free, NULL);
    if (!read_pairs(table, &reader, titles, error))
        g_clear_pointer(&table, lookup_table_free);
    return table;
}

static char *read_file(const char *path, size_t *len, GError **error)
{
    AUTO_FD fd = config_open_trusted(path, error);

    if (fd < 0)
        return NULL;
    *len = (size_t)lseek(fd, 0, SEEK_END);
    if (*len > LARGEST_FILE) {
        error_set(error, "%s is larger than the limit of 64 MiB", path);
        return NULL;
    }
    g_autofree char *bytes = g_malloc(*len + 1);
    if (io_read_at(fd, bytes, *len, 0))
        return g_steal_pointer(&bytes);
    error_set_errno(error, "cannot read %s", path);
    return NULL;
}

struct lookup_table *lookup_table_load(const char *path, struct table_titles titles, GError **error)
{
    size_t len;
    g_autofree char *bytes = read_file(path, &len, error);

    if (!bytes)
        return NULL;
    struct lookup_table *table = lookup_table_parse((sb_str){bytes, len}, titles, error);
    if (!table)
        g_prefix_error(error, "%s:", path);
    return table;
}

void lookup_table_free(struct lookup_table *table)
{
    g_hash_table_unref(table->pairs);
    g_free(table);
}

sb_str lookup_table_find(const struct lookup_table *table, sb_str key)
{
    const struct pair *pair = g_hash_table_lookup(table->pairs, &key);

    return pair ? pair->value : (sb_str){0};
}
