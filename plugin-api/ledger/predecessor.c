#include "ledger/predecessor.h"

#include "ledger/schema.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOG_SALT_OFFSET = 16 /* In SQLite's header of a write-ahead log. */
};

uint64_t predecessor_log_salt(const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    int fd = open(log, O_RDONLY | O_CLOEXEC);
    uint64_t salt = 0;

    if (fd < 0)
        return 0;
    bool is_read = pread(fd, &salt, sizeof salt, LOG_SALT_OFFSET) == sizeof salt;

    close(fd);
    return is_read ? salt : 0;
}

/* A reader can keep the latest entries in the log, which a rename leaves behind. The salt shows
 * that it is still that file's: another's would damage it. */
static void bring_log_along(const char *path, const char *renamed, uint64_t salt)
{
    static const char *const endings[] = {"-shm", "-wal"};

    if (salt == 0 || g_file_test(path, G_FILE_TEST_EXISTS) || predecessor_log_salt(path) != salt)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *from = g_strconcat(path, endings[i], NULL);
        g_autofree char *to = g_strconcat(renamed, endings[i], NULL);

        rename(from, to);
    }
}

static int64_t name_number(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);

    return g_str_hash(name);
}

void predecessor_note_origin(struct db *db, const char *path)
{
    static const char note[] = "INSERT INTO origin VALUES (?, ?)";
    struct stat info;

    if (db_number(db, db_query(db, "SELECT count(*) FROM origin"), 1) == 0 &&
        stat(path, &info) == 0)
        db_change(db, db_query(db, note, name_number(path), (int64_t)info.st_ino));
}

/* `otherwise` if it has no origin yet. */
static bool was_made_as(struct db *db, const char *path, uint64_t inode, bool otherwise)
{
    static const char compare[] = "SELECT name_hash = ? AND inode = ? FROM origin";

    return db_number(db, db_query(db, compare, name_number(path), (int64_t)inode), otherwise);
}

static bool was_succeeded(const char *path, struct ledger_file committed)
{
    struct stat info;

    if (stat(path, &info) != 0)
        return true;
    if (info.st_ino == committed.inode)
        return false;
    struct db *db = schema_open_at_rest(path, NULL);
    bool is_successor = !db || was_made_as(db, path, info.st_ino, true);

    g_clear_pointer(&db, db_close);
    return is_successor;
}

/* Where there is no log to read, it makes no files beside it, which a sandbox would refuse. */
static struct db *open_renamed(const char *path)
{
    return predecessor_log_salt(path) ? schema_open(path, NULL) : schema_open_at_rest(path, NULL);
}

static struct db *open_if_predecessor(const char *other, const char *path,
                                      struct ledger_file committed)
{
    struct stat info;

    /* To open and close another ledger's -shm file could take this process's locks from it. */
    if (g_str_has_suffix(other, "-shm") || lstat(other, &info) != 0 || !S_ISREG(info.st_mode))
        return NULL;
    bool is_committed = info.st_ino == committed.inode;
    bool is_recent = info.st_mtime >= committed.modified_s;

    if (is_committed)
        bring_log_along(path, other, committed.log_salt);
    struct db *db = is_committed || is_recent ? open_renamed(other) : NULL;

    if (db && !is_committed && !was_made_as(db, path, info.st_ino, false))
        g_clear_pointer(&db, db_close);
    return db;
}

GPtrArray *predecessors_open(const char *path, struct ledger_file committed)
{
    if (!was_succeeded(path, committed))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *own = g_path_get_basename(path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)db_close);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *other = g_build_filename(folder, name, NULL);
        struct db *db = g_str_equal(name, own) ? NULL : open_if_predecessor(other, path, committed);

        if (db)
            g_ptr_array_add(found, db);
    }
    return found->len > 0 ? g_steal_pointer(&found) : NULL;
}

bool predecessors_have(const GPtrArray *predecessors, const struct ledger_entry *entry)
{
    static const char find[] =
        "SELECT 1 FROM entry WHERE ts_ns = ?1 AND key_low = ?2 AND key_high = ?3";
    const int64_t *numbers = entry->numbers;

    for (guint i = 0; i < predecessors->len; i++) {
        struct db *db = predecessors->pdata[i];
        sqlite3_stmt *query = db_query(db, find, numbers[NUMBER_TS], numbers[NUMBER_KEY_LOW],
                                       numbers[NUMBER_KEY_HIGH]);

        if (db_number(db, query, 0) == 1)
            return true;
    }
    return false;
}
