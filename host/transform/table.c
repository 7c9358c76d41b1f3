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
    MOST_COLUMNS = 16384,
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

struct cell {
    GString *text;
    struct csv_place place;
};

struct row {
    GArray *cells; /* Those from `width` on are spare. */
    int width;
    int filled; /* How many are not empty. */
};

/* Which cells of a row count. */
struct layout {
    int key;
    int value;
    int titled; /* How many columns a header has, if it names those two. Otherwise 0. */
};

static void cell_clear(void *cell)
{
    g_string_free(((struct cell *)cell)->text, true);
}

static void row_init(struct row *row)
{
    row->cells = g_array_new(false, false, sizeof(struct cell));
    g_array_set_clear_func(row->cells, cell_clear);
}

static void row_clear(struct row *row)
{
    g_array_unref(row->cells);
}

#define AUTO_ROW __attribute__((cleanup(row_clear))) struct row

static struct cell *cell_at(const struct row *row, int column)
{
    return &g_array_index(row->cells, struct cell, column);
}

static bool is_filled(const struct row *row, int column)
{
    return column < row->width && cell_at(row, column)->text->len > 0;
}

/* The first cell that is not empty from `column` on, or the row's width. */
static int next_filled(const struct row *row, int column)
{
    while (column < row->width && !is_filled(row, column))
        column++;
    return column;
}

static bool read_row(struct csv_reader *reader, struct row *row, GError **error)
{
    row->filled = row->width = 0;
    do {
        if (row->width == MOST_COLUMNS)
            return csv_refuse(reader->place, error, "the row has more than 16,384 columns");
        if (row->width == (int)row->cells->len)
            g_array_append_vals(row->cells, &(struct cell){g_string_new(NULL)}, 1);
        struct cell *cell = cell_at(row, row->width++);

        if (!csv_read_cell(reader, cell->text, error))
            return false;
        cell->place = reader->cell_place;
        row->filled += cell->text->len > 0;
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

/* The column whose title is the field's name or the last step of that, or -1. */
static int find_title(const struct row *row, const char *field)
{
    const char *dot = strrchr(field, '.');

    for (int column = 0; column < row->width; column++) {
        const char *title = cell_at(row, column)->text->str;

        if (g_ascii_strcasecmp(title, field) == 0 ||
            (dot && g_ascii_strcasecmp(title, dot + 1) == 0))
            return column;
    }
    return -1;
}

static struct layout find_layout(const struct row *first, struct table_titles titles)
{
    int key = find_title(first, titles.key);
    int value = find_title(first, titles.value);

    if (key >= 0 && value >= 0 && key != value)
        return (struct layout){key, value, first->width};
    key = next_filled(first, 0);
    return (struct layout){key, next_filled(first, key + 1)};
}

static bool check_row(const struct row *row, struct layout layout, GError **error)
{
    int first = next_filled(row, 0);

    if (row->width == 1)
        return csv_refuse(cell_at(row, 0)->place, error,
                          "expected a key, the separator and a value");
    for (int column = first; column < row->width; column = next_filled(row, column + 1)) {
        if (column != layout.key && column != layout.value && column >= layout.titled)
            return csv_refuse(cell_at(row, column)->place, error,
                              "expected two columns, or a header that names the two fields; "
                              "quote a cell that holds the separator");
    }
    return is_filled(row, layout.key) || !is_filled(row, layout.value) ||
           csv_refuse(cell_at(row, layout.value)->place, error, "the row has no key");
}

static bool add_pair(struct lookup_table *table, sb_str key, const struct cell *key_cell,
                     sb_str value, GError **error)
{
    const struct pair *first = g_hash_table_lookup(table->pairs, &key);

    if (first && !sb_str_equal(first->value, value)) {
        g_autofree char *cause =
            g_strdup_printf("this key has another value on line %d", first->line);

        return csv_refuse(key_cell->place, error, cause);
    }
    if (first)
        return true;
    struct pair *pair = g_malloc(sizeof *pair + key.len + value.len);
    *pair = (struct pair){
        {pair->text, key.len}, {pair->text + key.len, value.len}, key_cell->place.line};
    g_assert(key.ptr && value.ptr);
    memcpy(mempcpy(pair->text, key.ptr, key.len), value.ptr, value.len);
    g_hash_table_add(table->pairs, pair);
    return true;
}

/* An accent may be a character of its own or a part of its letter, in the file and in events. */
static bool add_row(struct lookup_table *table, const struct cell *key, const struct cell *value,
                    GError **error)
{
    if (g_str_is_ascii(key->text->str) && g_str_is_ascii(value->text->str))
        return add_pair(table, sb_text_view(key->text), key, sb_text_view(value->text), error);
    g_autofree char *joined = g_utf8_normalize(key->text->str, -1, G_NORMALIZE_NFC);
    g_autofree char *apart = g_utf8_normalize(key->text->str, -1, G_NORMALIZE_NFD);
    g_autofree char *text = g_utf8_normalize(value->text->str, -1, G_NORMALIZE_NFC);

    return add_pair(table, sb_text_view(key->text), key, sb_str_of(text), error) &&
           add_pair(table, sb_str_of(joined), key, sb_str_of(text), error) &&
           add_pair(table, sb_str_of(apart), key, sb_str_of(text), error);
}

/* A comment, or the fence round text that was copied from Markdown. */
static bool is_note(const struct row *row)
{
    const char *text = cell_at(row, 0)->text->str;

    return row->filled == 1 && (*text == '#' || g_str_has_prefix(text, "```"));
}

/* Titles come before the first row that has two cells. A key with no value adds nothing. */
static bool read_pairs(struct lookup_table *table, struct csv_reader *reader,
                       struct table_titles titles, GError **error)
{
    AUTO_ROW row;
    struct layout layout = {0};

    row_init(&row);
    while (*reader->at) {
        if (!read_row(reader, &row, error))
            return false;
        bool is_first = layout.key == layout.value;
        if (row.filled < (is_first ? 2 : 1) || is_note(&row))
            continue;
        if (is_first && (layout = find_layout(&row, titles)).titled)
            continue;
        if (!check_row(&row, layout, error))
            return false;
        if (is_filled(&row, layout.value) &&
            !add_row(table, cell_at(&row, layout.key), cell_at(&row, layout.value), error))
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
