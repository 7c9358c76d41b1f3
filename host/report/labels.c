#include "report/labels.h"

#include "json/json.h"

#include <signalbus/text.h>

struct labels {
    struct db *db;
    struct grouping grouping;
    struct json_parser *parser;
    GHashTable *by_set;    /* To a reduced number plus one. */
    GHashTable *by_values; /* The same. */
    GPtrArray *values;     /* For each place in the grouping: a size_t, and that much text. */
};

struct labels *labels_new(struct db *db, const struct grouping *grouping)
{
    struct labels labels = {db,
                            *grouping,
                            json_parser_new(),
                            g_hash_table_new(NULL, NULL),
                            g_hash_table_new(g_bytes_hash, g_bytes_equal),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};

    return g_memdup2(&labels, sizeof labels);
}

void labels_free(struct labels *labels)
{
    json_parser_free(labels->parser);
    g_hash_table_unref(labels->by_set);
    g_hash_table_unref(labels->by_values);
    g_ptr_array_unref(labels->values);
    g_free(labels);
}

static GBytes *read_values(struct labels *labels, int64_t set_id)
{
    struct db *db = labels->db;
    g_autoptr(sqlite3_stmt) row = db_query(db, "SELECT text FROM name WHERE id = ?", set_id);
    const char *cause;
    const struct json *set =
        db_step(db, row) ? json_parse(labels->parser, db_bytes(row, 0), &cause) : NULL;
    GString *values = g_string_new(NULL);

    for (size_t place = 0; place < labels->grouping.count; place++) {
        const struct by *by = &labels->grouping.by[place];
        const struct json *member =
            by->dimension == BY_LABEL
                ? json_member(labels->parser, set, by->name + strlen(LABEL_PREFIX))
                : NULL;
        sb_str value = member ? json_text(labels->parser, member) : (sb_str){0};

        sb_text_add(values, &value.len, sizeof value.len);
        sb_text_add(values, value.ptr, value.len);
    }
    return g_string_free_to_bytes(values);
}

int64_t labels_reduce(struct labels *labels, int64_t set_id)
{
    void *found = g_hash_table_lookup(labels->by_set, GSIZE_TO_POINTER(set_id));

    if (!found) {
        g_autoptr(GBytes) values = read_values(labels, set_id);

        if (!(found = g_hash_table_lookup(labels->by_values, values))) {
            g_ptr_array_add(labels->values, g_bytes_ref(values));
            found = GSIZE_TO_POINTER(labels->values->len);
            g_hash_table_insert(labels->by_values, values, found);
        }
        g_hash_table_insert(labels->by_set, GSIZE_TO_POINTER(set_id), found);
    }
    return (int64_t)GPOINTER_TO_SIZE(found) - 1;
}

sb_str labels_value(const struct labels *labels, int64_t reduced, size_t place)
{
    const char *at = g_bytes_get_data(labels->values->pdata[reduced], NULL);
    size_t len = 0;

    for (size_t i = 0; i <= place; i++) {
        at += len;
        memcpy(&len, at, sizeof len);
        at += sizeof len;
    }
    return (sb_str){len ? at : NULL, len};
}
