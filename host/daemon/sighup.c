#include "daemon/sighup.h"

#include "base/lock.h"

#include <unistd.h>

static void *reload_on_request(void *data)
{
    struct sighup *sighup = data;
    g_autoptr(GString) summary = g_string_new(NULL);

    for (;;) {
        TEMP_FAILURE_RETRY(sem_wait(&sighup->received));
        while (sem_trywait(&sighup->received) == 0)
            ;
        if (sighup->daemon->context.stopping)
            return NULL;
        daemon_reload(sighup->daemon, g_string_truncate(summary, 0), NULL);
    }
}

bool sighup_start(struct sighup *sighup, struct daemon *daemon, GError **error)
{
    sighup->daemon = daemon;
    sem_init(&sighup->received, false, 0);
    return thread_try_start(&sighup->thread, reload_on_request, sighup, error);
}

void sighup_note(struct sighup *sighup)
{
    sem_post(&sighup->received);
}

void sighup_stop(struct sighup *sighup)
{
    sem_post(&sighup->received);
    pthread_join(sighup->thread, NULL);
    sem_destroy(&sighup->received);
}
