#include "base/file_lock.h"

#include "base/io.h"
#include "base/lock.h"

#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GSList *descriptors;

static void lock_list(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock_list(void)
{
    pthread_mutex_unlock(&mutex);
}

static void close_in_child(void)
{
    for (GSList *link = descriptors; link; link = link->next) {
        close(GPOINTER_TO_INT(link->data));
        link->data = GINT_TO_POINTER(-1);
    }
    unlock_list();
}

static void watch_forks(void)
{
    pthread_atfork(lock_list, unlock_list, close_in_child);
}

void file_lock_keep_from_forks(int fd)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    LOCKED(&mutex);
    descriptors = g_slist_prepend(descriptors, GINT_TO_POINTER(fd));
}

void file_lock_close(int *fd)
{
    LOCKED(&mutex);
    descriptors = g_slist_remove(descriptors, GINT_TO_POINTER(*fd));
    io_close(fd);
}
