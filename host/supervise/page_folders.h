/* The folders, such as /console/, in which plugins have offered pages since the host started.
 * Any thread may ask, and waits for no instance. */
#ifndef HOST_SUPERVISE_PAGE_FOLDERS_H
#define HOST_SUPERVISE_PAGE_FOLDERS_H

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* It starts as zeros. */
struct page_folders {
    pthread_mutex_t lock;
    GSList *keys;
};

/* Adds those that are among a worker's `paths`. */
void page_folders_add(struct page_folders *folders, char **paths);
void page_folders_clear(struct page_folders *folders);

/* The first word of a question about `path`, which lives as long as `folders`. NULL if it is in
 * none of them. A folder's name without its last slash is in it too. */
const char *page_folders_find(struct page_folders *folders, const char *path);

#endif
