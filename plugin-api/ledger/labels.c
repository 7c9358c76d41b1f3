#include "ledger/labels.h"

#include "ledger/members.h"
#include "ledger/numbering.h"

#include <signalbus/text.h>

struct labels {
    struct db *db;
    struct grouping grouping;
    struct numbering sets; /* By what was reduced before, and the id of a set that adds to it. */
    GArray *by_set;        /* Of uint32_t: reduced numbers. */
    GHashTable *by_values; /* To a reduced number plus one. */
    GPtrArray *values;     /* For each place in the grouping: a size_t, that much text, a NUL. */
    GByteArray *lacks_any;
};

struct labels *labels_new(struct db *db, const struct grouping *grouping)
{
    struct labels labels = {db,
                            *grouping,
                            .by_set = g_array_new(false, false, sizeof(uint32_t)),
                            g_hash_table_new(g_bytes_hash, g_bytes_equal),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                            g_byte_array_new()};

    numbering_init(&labels.sets);
    return g_memdup2(&labels, sizeof labels);
}

void labels_free(struct labels *labels)
{
    numbering_clear(&labels->sets);
    g_array_unref(labels->by_set);
    g_byte_array_unref(labels->lacks_any);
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
    g_string_append_c(values, '\0');
}

/* Those of `own`, unless that is NO_NUMBER, and for the rest those of the set. */
static GBytes *read_values(struct labels *labels, uint32_t own, int64_t set_id)
{
    struct db *db = labels->db;
    g_autoptr(sqlite3_stmt) row = db_query(db, "SELECT text FROM name WHERE id = ?", set_id);
    sb_str set = db_step(db, row) ? db_bytes(row, 0) : (sb_str){0};
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);

    for (size_t place = 0; place < labels->grouping.count; place++) {
        const struct by *by = &labels->grouping.by[place];
        sb_str value = own == NO_NUMBER ? (sb_str){0} : labels_value(labels, own, place);

        if (by->dimension == BY_LABEL && value.len == 0) {
            find_label(set, by->name + strlen(LABEL_PREFIX), found);
            value = sb_text_view(found);
        }
        add_value(values, value);
    }
    return g_bytes_new(values->str, values->len);
}

static bool lacks_any(const struct labels *labels, int64_t reduced)
{
    for (size_t place = 0; place < labels->grouping.count; place++) {
        if (labels->grouping.by[place].dimension == BY_LABEL &&
            labels_value(labels, reduced, place).len == 0)
            return true;
    }
    return false;
}

static uint32_t find_or_add(struct labels *labels, GBytes *values)
{
    void *found = g_hash_table_lookup(labels->by_values, values);
    uint32_t reduced = labels->values->len;

    if (found)
        return GPOINTER_TO_UINT(found) - 1;
    g_ptr_array_add(labels->values, g_bytes_ref(values));
    g_hash_table_insert(labels->by_values, values, GUINT_TO_POINTER(reduced + 1));
    g_byte_array_append(labels->lacks_any, &(uint8_t){lacks_any(labels, reduced)}, 1);
    return reduced;
}

static void learn_set(struct labels *labels, uint32_t own, int64_t set_id)
{
    g_autoptr(GBytes) values = read_values(labels, own, set_id);
    uint32_t reduced = find_or_add(labels, values);

    g_array_append_val(labels->by_set, reduced);
}

int64_t labels_inherit(struct labels *labels, int64_t own, int64_t set_id)
{
    uint32_t number = numbering_get(&labels->sets, (uint32_t)own, (uint64_t)set_id);

    if (G_UNLIKELY(number == labels->by_set->len))
        learn_set(labels, (uint32_t)own, set_id);
    return g_array_index(labels->by_set, uint32_t, number);
}

int64_t labels_reduce(struct labels *labels, int64_t set_id)
{
    return labels_inherit(labels, NO_NUMBER, set_id);
}

int64_t labels_adopt(struct labels *labels, const struct labels *other, int64_t reduced)
{
    return find_or_add(labels, other->values->pdata[reduced]);
}

bool labels_lack_any(const struct labels *labels, int64_t reduced)
{
    return labels->lacks_any->data[reduced];
}

sb_str labels_value(const struct labels *labels, int64_t reduced, size_t place)
{
    const char *at = g_bytes_get_data(labels->values->pdata[reduced], NULL);
    size_t len = 0;

    for (size_t i = 0; i <= place; i++) {
        at += i ? len + 1 : 0;
        memcpy(&len, at, sizeof len);
        at += sizeof len;
    }
    return (sb_str){len ? at : NULL, len};
}
