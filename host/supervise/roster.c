/* The open instances, so that one can learn how far another has come. */
#include "base/lock.h"
#include "supervise/internal.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Taken before an instance's. */
static GSList *instances;

void roster_add(struct instance *instance)
{
    LOCKED(&lock);
    instances = g_slist_prepend(instances, instance);
}

void roster_remove(struct instance *instance)
{
    LOCKED(&lock);
    instances = g_slist_remove(instances, instance);
}

uint64_t roster_position(const char *name)
{
    LOCKED(&lock);
    for (const GSList *link = instances; link; link = link->next) {
        if (instance_has_name(link->data, name))
            return instance_position(link->data);
    }
    return 0;
}
