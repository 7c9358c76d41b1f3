/* A piece of work that is handed to another thread. Embed it in what it concerns. */
#ifndef HOST_NET_TASK_H
#define HOST_NET_TASK_H

#include <glib.h>

struct task {
    void (*run)(struct task *task);
    GList link;
};

/* The struct of `type` whose `member` is at `pointer`. */
#define CONTAINER_OF(pointer, type, member) ((type *)(((char *)(pointer)) - offsetof(type, member)))

static inline void task_queue(GQueue *queue, struct task *task, void (*run)(struct task *task))
{
    *task = (struct task){run, {task}};
    g_queue_push_tail_link(queue, &task->link);
}

/* NULL if the queue is empty. */
static inline struct task *task_next(GQueue *queue)
{
    GList *link = g_queue_pop_head_link(queue);

    return link ? link->data : NULL;
}

#endif
