#include "net/loop.h"

#include "base/error.h"
#include "base/io.h"
#include "base/lock.h"

#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    MOST_READY = 512,
    TICK_MS = 200
};

struct loop {
    struct loop_hooks hooks;
    pthread_t thread;
    int epoll_fd;
    struct watch bell;
    bool is_stopping;
    int64_t now_ms;
    int64_t tick_ms;
    char buffer[LOOP_BUFFER_SIZE];

    pthread_mutex_t lock; /* Guards these two. */
    GQueue posted;
    bool needs_ringing; /* It is asleep, or about to be. */
};

void loop_post(struct loop *loop, struct task *task, void (*run)(struct task *task))
{
    /* The lock also keeps the loop from running the task, and ending, before we have rung. */
    LOCKED(&loop->lock);

    task_queue(&loop->posted, task, run);
    if (loop->needs_ringing)
        eventfd_write(loop->bell.fd, 1);
    loop->needs_ringing = false;
}

static void silence_bell(struct watch *bell, uint32_t events)
{
    eventfd_t ignored;

    eventfd_read(bell->fd, &ignored);
}

static void run_posted(struct loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    GQueue tasks = loop->posted;
    g_queue_init(&loop->posted);
    pthread_mutex_unlock(&loop->lock);

    for (struct task *task; (task = task_next(&tasks));)
        task->run(task);
}

/* Says whether it means to sleep, and returns whether it may. */
static bool set_sleeping(struct loop *loop, bool wants_to)
{
    LOCKED(&loop->lock);
    loop->needs_ringing = wants_to && !loop->posted.head;
    return loop->needs_ringing;
}

static void take_turn(struct loop *loop)
{
    struct epoll_event ready[MOST_READY];
    int timeout_ms = set_sleeping(loop, true) ? clock_until(loop->tick_ms) : 0;
    int count = epoll_wait(loop->epoll_fd, ready, MOST_READY, timeout_ms);

    set_sleeping(loop, false);
    loop->now_ms = clock_ms();
    for (int i = 0; i < count; i++) {
        struct watch *watch = ready[i].data.ptr;

        if (watch->events)
            watch->ready(watch, ready[i].events);
    }
    if (loop->now_ms >= loop->tick_ms) {
        loop->tick_ms = loop->now_ms + TICK_MS;
        loop->hooks.tick(loop->hooks.data);
    }
    /* Once for what the descriptors brought, and once for what the tasks lead to. */
    loop->hooks.after_turn(loop->hooks.data);
    run_posted(loop);
    loop->hooks.after_turn(loop->hooks.data);
}

static void *run(void *data)
{
    struct loop *loop = data;

    while (!loop->is_stopping)
        take_turn(loop);
    run_posted(loop);
    return NULL;
}

bool loop_watch(struct loop *loop, struct watch *watch, uint32_t events)
{
    int change = !watch->events ? EPOLL_CTL_ADD : events ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;
    struct epoll_event wanted = {events, {.ptr = watch}};

    if (events != watch->events && epoll_ctl(loop->epoll_fd, change, watch->fd, &wanted) != 0)
        return false;
    watch->events = events;
    return true;
}

char *loop_buffer(struct loop *loop)
{
    return loop->buffer;
}

int64_t loop_now_ms(const struct loop *loop)
{
    return loop->now_ms;
}

struct blocking_call {
    struct task task;
    void (*function)(void *data);
    void *data;
    sem_t done;
};

static void run_call(struct task *task)
{
    struct blocking_call *call = CONTAINER_OF(task, struct blocking_call, task);

    call->function(call->data);
    sem_post(&call->done);
}

void loop_call(struct loop *loop, void (*function)(void *data), void *data)
{
    struct blocking_call call = {.function = function, .data = data};

    sem_init(&call.done, 0, 0);
    loop_post(loop, &call.task, run_call);
    TEMP_FAILURE_RETRY(sem_wait(&call.done));
    sem_destroy(&call.done);
}

static void loop_free(struct loop *loop)
{
    io_close(&loop->epoll_fd);
    io_close(&loop->bell.fd);
    g_free(loop);
}

struct loop *loop_start(struct loop_hooks hooks, GError **error)
{
    struct loop *loop = g_new0(struct loop, 1);

    loop->hooks = hooks;
    loop->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    loop->bell = (struct watch){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .ready = silence_bell};
    pthread_mutex_init(&loop->lock, NULL);
    if (loop->epoll_fd < 0 || loop->bell.fd < 0 || !loop_watch(loop, &loop->bell, EPOLLIN))
        error_set_errno(error, "cannot wait for clients");
    else if (thread_try_start(&loop->thread, run, loop, error))
        return loop;
    loop_free(loop);
    return NULL;
}

static void note_stop(void *loop)
{
    ((struct loop *)loop)->is_stopping = true;
}

void loop_stop(struct loop *loop)
{
    if (!loop)
        return;
    loop_call(loop, note_stop, loop);
    pthread_join(loop->thread, NULL);
    loop_free(loop);
}
