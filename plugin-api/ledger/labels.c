#include "ledger/labels.h"

#include "ledger/members.h"

#include <signalbus/text.h>

struct labels {
    struct db *db;
    struct grouping grouping;
    GHashTable *by_set;    /* To a reduced number plus one. */
    GHashTable *by_values; /* The same. */
    GPtrArray *values;     /* For each place in the grouping: a size_t, and that much text. */
};

struct labels *labels_new(struct db *db, const struct grouping *grouping)
{
    struct labels labels = {db, *grouping, g_hash_table_new(NULL, NULL),
                            g_hash_table_new(g_bytes_hash, g_bytes_equal),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};

    return g_memdup2(&labels, sizeof labels);
}

void labels_free(struct labels *labels)
{
    g_hash_table_unref(labels->by_set);
    g_hash_table_unref(labels->by_values);
    g_ptr_array_unref(labels->values);
    g_free(labels);
}

/* Leaves `value` empty if the set has no such label. */
static void find_label(sb_str set, const char *wanted, GString *value)
{
    g_autoptr(GString) name = g_string_new(NULL);

    while (members_next(&set, name, value)) {
        if (sb_str_equal(sb_text_view(name), sb_str_of(wanted)))
            return;
    }
    g_string_truncate(value, 0);
}

static void add_value(GString *values, sb_str value)
{
    sb_text_add(values, &value.len, sizeof value.len);
    sb_text_add(values, value.ptr, value.len);
}

static GBytes *read_values(struct labels *labels, int64_t set_id)
{
    struct db *db = labels->db;
    g_autoptr(sqlite3_stmt) row = db_query(db, "SELECT text FROM name WHERE id = ?", set_id);
    sb_str set = db_step(db, row) ? db_bytes(row, 0) : (sb_str){0};
    g_autoptr(GString) value = g_string_new(NULL);
    GString *values = g_string_new(NULL);

    for (size_t place = 0; place < labels->grouping.count; place++) {
        const struct by *by = &labels->grouping.by[place];

        g_string_truncate(value, 0);
        if (by->dimension == BY_LABEL)
            find_label(set, by->name + strlen(LABEL_PREFIX), value);
        add_value(values, sb_text_view(value));
    }
    return g_string_free_to_bytes(values);
}

/* Their reduced number plus one. */
static void *find_or_add(struct labels *labels, GBytes *values)
{
    void *found = g_hash_table_lookup(labels->by_values, values);

    if (found)
        return found;
    g_ptr_array_add(labels->values, g_bytes_ref(values));
    found = GSIZE_TO_POINTER(labels->values->len);
    g_hash_table_insert(labels->by_values, values, found);
    return found;
}

int64_t labels_reduce(struct labels *labels, int64_t set_id)
{
    void *found = g_hash_table_lookup(labels->by_set, GSIZE_TO_POINTER(set_id));

    if (!found) {
        g_autoptr(GBytes) values = read_values(labels, set_id);

        found = find_or_add(labels, values);
        g_hash_table_insert(labels->by_set, GSIZE_TO_POINTER(set_id), found);
    }
    return (int64_t)GPOINTER_TO_SIZE(found) - 1;
}

bool labels_lack_any(const struct labels *labels, int64_t reduced)
{
    for (size_t place = 0; place < labels->grouping.count; place++) {
        if (labels->grouping.by[place].dimension == BY_LABEL &&
            labels_value(labels, reduced, place).len == 0)
            return true;
    }
    return false;
}

int64_t labels_inherit(struct labels *labels, int64_t own, int64_t inherited)
{
    if (own == inherited || own == labels_reduce(labels, 0))
        return inherited;
    GString *merged = g_string_new(NULL);

    for (size_t place = 0; place < labels->grouping.count; place++) {
        sb_str value = labels_value(labels, own, place);

        add_value(merged, value.len ? value : labels_value(labels, inherited, place));
    }
    g_autoptr(GBytes) values = g_string_free_to_bytes(merged);
    return (int64_t)GPOINTER_TO_SIZE(find_or_add(labels, values)) - 1;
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
