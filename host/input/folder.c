#include "input/folder.h"

#include "base/error.h"
#include "session/session.h"

#include <fts.h>

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_log(const FTSENT *entry)
{
    return (entry->fts_info == FTS_F ||
            (entry->fts_info == FTS_SL && g_file_test(entry->fts_path, G_FILE_TEST_IS_REGULAR))) &&
           session_is_log_name(entry->fts_name);
}

bool folder_each_log(const char *folder, bool (*visit)(const char *path, void *data), void *data,
                     GError **error)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    bool has_log = false;
    bool ok = true;

    if (!walk)
        return error_set_errno(error, "cannot read %s", folder);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (ok && entry->fts_errno && entry->fts_errno != ENOENT) {
            errno = entry->fts_errno;
            ok = error_set_errno(error, "cannot read %s", entry->fts_path);
        } else if (is_log(entry)) {
            has_log = true;
            if (!visit(entry->fts_path, data))
                break;
        }
    }
    fts_close(walk);
    return ok && (has_log || error_set(error, "%s holds no .jsonl or .json file", folder));
}
