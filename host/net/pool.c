#include "net/pool.h"

#include "base/lock.h"

enum {
    STACK_SIZE = 1 << 20
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    GQueue tasks;
    unsigned idle;
    bool is_closing;
    unsigned thread_count;
    unsigned most_threads;
    pthread_t threads[];
};

struct pool *pool_new(unsigned most_threads)
{
    struct pool *pool = g_malloc0(sizeof *pool + most_threads * sizeof(pthread_t));

    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pool->most_threads = most_threads;
    return pool;
}

/* NULL once the pool closes. */
static struct task *wait_for_task(struct pool *pool)
{
    LOCKED(&pool->lock);

    pool->idle++;
    while (!pool->tasks.head && !pool->is_closing)
        pthread_cond_wait(&pool->has_work, &pool->lock);
    pool->idle--;
    return task_next(&pool->tasks);
}

static void *work(void *pool)
{
    for (struct task *task; (task = wait_for_task(pool));)
        task->run(task);
    return NULL;
}

static void add_thread(struct pool *pool)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if (pthread_create(&pool->threads[pool->thread_count], &attributes, work, pool) == 0)
        pool->thread_count++;
    pthread_attr_destroy(&attributes);
}

static bool enqueue(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
    LOCKED(&pool->lock);

    if (pool->tasks.length >= pool->idle && pool->thread_count < pool->most_threads)
        add_thread(pool);
    if (pool->thread_count == 0)
        return false;
    task_queue(&pool->tasks, task, run);
    return true;
}

bool pool_add(struct pool *pool, struct task *task, void (*run)(struct task *task))
{
    if (!enqueue(pool, task, run))
        return false;
    pthread_cond_signal(&pool->has_work);
    return true;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    g_free(pool);
}
