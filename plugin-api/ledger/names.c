#include "ledger/names.h"

#include "ledger/hash.h"
#include "ledger/schema.h"

enum {
    MOST_CACHED_BYTES = 16 << 20
};

struct cached_name {
    sb_str text; /* First, for hash_text(). */
    int64_t id;
    int64_t last_day;
    char bytes[];
};

struct name_cache {
    struct db *db;
    GHashTable *by_text;
    GHashTable *by_id;
    size_t cached_bytes;
};

static guint hash_text(const void *text)
{
    return (guint)hash_str(*(const sb_str *)text, 0);
}

static gboolean is_same_text(const void *a, const void *b)
{
    return sb_str_equal(*(const sb_str *)a, *(const sb_str *)b);
}

struct name_cache *names_new(struct db *db)
{
    struct name_cache names = {db, g_hash_table_new_full(hash_text, is_same_text, g_free, NULL),
                               g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};

    return g_memdup2(&names, sizeof names);
}

void names_free(struct name_cache *names)
{
    g_hash_table_unref(names->by_text);
    g_hash_table_unref(names->by_id);
    g_free(names);
}

static struct cached_name *name_new(sb_str text, int64_t id)
{
    struct cached_name *name = g_malloc0(sizeof *name + text.len + 1);

    *name = (struct cached_name){{name->bytes, text.len}, id, -1};
    if (text.len)
        memcpy(name->bytes, text.ptr, text.len);
    return name;
}

static struct cached_name *find_or_add(struct name_cache *names, sb_str text, int64_t day)
{
    struct db *db = names->db;
    g_autoptr(sqlite3_stmt) found = db_query(db, "SELECT id, last_day FROM name WHERE text = ?");
    struct cached_name *name = name_new(text, 0);

    db_bind_text(found, 1, text);
    if (db_step(db, found)) {
        name->id = sqlite3_column_int64(found, 0);
        name->last_day = sqlite3_column_int64(found, 1);
        return name;
    }
    sqlite3_stmt *add = db_query(db, "INSERT INTO name (last_day, text) VALUES (?, ?)", day);
    db_bind_text(add, 2, text);
    db_change(db, add);
    name->id = sqlite3_last_insert_rowid(db->handle);
    name->last_day = day;
    return name;
}

int64_t names_id(struct name_cache *names, sb_str text, int64_t ts_ns)
{
    if (text.len == 0)
        return 0;
    struct db *db = names->db;
    struct cached_name *name = g_hash_table_lookup(names->by_text, &text);
    int64_t day = ts_ns / NS_PER_DAY;

    if (!name) {
        names->cached_bytes += sizeof *name + text.len;
        if (names->cached_bytes > MOST_CACHED_BYTES) {
            g_hash_table_remove_all(names->by_text);
            names->cached_bytes = 0;
        }
        name = find_or_add(names, text, day);
        g_hash_table_add(names->by_text, name);
    }
    if (name->last_day < day) {
        db_change(db, db_query(db, "UPDATE name SET last_day = ? WHERE id = ?", day, name->id));
        name->last_day = day;
    }
    return name->id;
}

int64_t names_id_for_reading(struct name_cache *names, sb_str text)
{
    if (text.len == 0)
        return 0;
    struct cached_name *name = g_hash_table_lookup(names->by_text, &text);
    if (name)
        return name->id;
    sqlite3_stmt *find = db_query(names->db, "SELECT id FROM name WHERE text = ?");
    db_bind_text(find, 1, text);
    int64_t id = db_number(names->db, find, -1 - (int64_t)g_hash_table_size(names->by_text));
    g_hash_table_add(names->by_text, name_new(text, id));
    if (id < 0) {
        name = name_new(text, id);
        g_hash_table_insert(names->by_id, &name->id, name);
    }
    return id;
}

sb_str names_text(struct name_cache *names, int64_t id)
{
    if (id == 0)
        return (sb_str){0};
    struct cached_name *name = g_hash_table_lookup(names->by_id, &id);
    if (!name) {
        g_autoptr(sqlite3_stmt) row = db_query(names->db, "SELECT text FROM name WHERE id = ?", id);

        name = name_new(db_step(names->db, row) ? db_bytes(row, 0) : (sb_str){0}, id);
        g_hash_table_insert(names->by_id, &name->id, name);
    }
    return name->text;
}
