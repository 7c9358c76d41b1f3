#include "supervise/page_folders.h"

#include "base/lock.h"
#include "worker/link.h"

void page_folders_add(struct page_folders *folders, char **paths)
{
    LOCKED(&folders->lock);

    for (; *paths; paths++) {
        if (g_str_has_prefix(*paths, PAGES_MARK "/") &&
            !g_slist_find_custom(folders->keys, *paths, (GCompareFunc)g_strcmp0))
            folders->keys = g_slist_prepend(folders->keys, g_strdup(*paths));
    }
}

void page_folders_clear(struct page_folders *folders)
{
    g_clear_slist(&folders->keys, g_free);
}

const char *page_folders_find(struct page_folders *folders, const char *path)
{
    LOCKED(&folders->lock);

    for (const GSList *key = folders->keys; key; key = key->next) {
        const char *folder = (const char *)key->data + strlen(PAGES_MARK);
        size_t len = strlen(folder) - 1;

        if (strncmp(path, folder, len) == 0 && (path[len] == '/' || path[len] == '\0'))
            return key->data;
    }
    return NULL;
}
