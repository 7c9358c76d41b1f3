#include "base/log_queue.h"

#include "base/io.h"
#include "base/lock.h"
#include "base/log_format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_BYTES = 1 << 20,
    BLOCKED_AFTER_MS = 50,
    EXIT_PATIENCE_MS = 1000, /* For each line, */
    EXIT_WAIT_MS = 5000,     /* and for all. */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t added;
    pthread_cond_t written;
    bool started;
    bool blocked; /* A write was slow, and the queue has not been empty since. */
    GQueue lines; /* The first stays here while it is being written. */
    size_t bytes;
    uint64_t added_count;
    uint64_t written_count;
    uint64_t dropped;
} queue = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void push(char *line)
{
    g_queue_push_tail(&queue.lines, line);
    queue.bytes += strlen(line);
    queue.added_count++;
    pthread_cond_signal(&queue.added);
}

static const char *wait_for_line(void)
{
    LOCKED(&queue.lock);
    while (queue.lines.length == 0)
        pthread_cond_wait(&queue.added, &queue.lock);
    return g_queue_peek_head(&queue.lines);
}

static char *describe_gap(uint64_t count)
{
    g_autofree char *message =
        g_strdup_printf("%" PRIu64 " log lines were dropped while stderr was blocked", count);
    GString *line = g_string_new(NULL);

    log_format_line(line, LEVEL_WARNING, message);
    return g_string_free(line, false);
}

static void finish_line(void)
{
    LOCKED(&queue.lock);
    g_autofree char *line = g_queue_pop_head(&queue.lines);

    queue.bytes -= strlen(line);
    queue.written_count++;
    if (queue.lines.length == 0 && queue.dropped > 0) {
        push(describe_gap(queue.dropped));
        queue.dropped = 0;
    }
    if (queue.lines.length == 0)
        queue.blocked = false;
    pthread_cond_broadcast(&queue.written);
}

static void *write_lines(void *unused)
{
    for (;;) {
        const char *line = wait_for_line();

        io_write(STDERR_FILENO, line, strlen(line));
        finish_line();
    }
    return NULL;
}

static void drain(void)
{
    int64_t deadline_ms = clock_ms() + EXIT_WAIT_MS;
    LOCKED(&queue.lock);

    while (queue.lines.length > 0 && clock_ms() < deadline_ms &&
           lock_wait(&queue.written, &queue.lock, clock_ms() + EXIT_PATIENCE_MS))
        ;
}

bool log_queue_start(GError **error)
{
    LOCKED(&queue.lock);
    pthread_t thread;

    if (!thread_try_start(&thread, write_lines, NULL, error))
        return false;
    pthread_detach(thread);
    atexit(drain);
    queue.started = true;
    return true;
}

bool log_queue_add(const char *lines)
{
    int64_t deadline_ms = clock_ms() + BLOCKED_AFTER_MS;
    LOCKED(&queue.lock);

    if (!queue.started)
        return false;
    /* Dropping goes on until the queue is empty, so that the count stands where the gap is. */
    if (queue.dropped > 0 || queue.bytes >= MOST_BYTES) {
        for (const char *at = lines; *at; at++)
            queue.dropped += *at == '\n';
        return true;
    }
    push(g_strdup(lines));
    /* While stderr works, the line is out before the caller goes on, even to a crash. */
    for (uint64_t number = queue.added_count; !queue.blocked && queue.written_count < number;) {
        if (!lock_wait(&queue.written, &queue.lock, deadline_ms))
            queue.blocked = queue.written_count < number;
    }
    return true;
}
