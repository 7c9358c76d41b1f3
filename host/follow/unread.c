/* The files that may hold lines of a followed log, and are not read. */
#include "base/lock.h"
#include "follow/internal.h"

void unread_add(struct follower *follower, const char *path, const char *origin)
{
    log_line("follow: %s is not read, though it was written while the daemon was down and may be "
             "a rotation of %s; if it is, add it to `follow`",
             path, origin);
    LOCKED(&follower->unread_lock);
    if (!g_ptr_array_find_with_equal_func(follower->unread, path, g_str_equal, NULL))
        g_ptr_array_add(follower->unread, g_strdup(path));
}

void unread_prune(struct follower *follower)
{
    LOCKED(&follower->unread_lock);

    for (guint i = follower->unread->len; i-- > 0;) {
        const char *path = follower->unread->pdata[i];
        const struct followed *file = g_hash_table_lookup(follower->known.files.by_path, path);

        if ((file && file->content) || !g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_remove_index(follower->unread, i);
    }
}

char **follower_unread_files(struct follower *follower)
{
    LOCKED(&follower->unread_lock);
    char **paths = g_new0(char *, follower->unread->len + 1);

    for (guint i = 0; i < follower->unread->len; i++)
        paths[i] = g_strdup(follower->unread->pdata[i]);
    return paths;
}
