/* Makes a worker's progress final. The order matters: first the plugin's flush,
 * then its emits, files and set-aside events, and last the cursor. A crash
 * before the last step undoes the files and repeats the events, whose emits
 * have the same ids again. */
#include "base/error.h"
#include "common/clock.h"
#include "journal/aside.h"
#include "worker/internal.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    COMMIT_GAP_MS = 50,
    LONGEST_COMMIT_GAP_MS = 1000,
    WORK_PER_COMMIT = 4, /* Under load, commits take at most a fifth of the time. */
};

void commit_publish_acked(struct worker *worker)
{
    struct control *control = worker->control;

    atomic_store_explicit(&control->handled, worker->progress.handled, memory_order_relaxed);
    atomic_store_explicit(&control->failed, worker->progress.failed, memory_order_relaxed);
    atomic_store_explicit(&control->acked_seq, worker->progress.live.seq, memory_order_release);
}

void commit_set_aside(struct worker *worker, struct event *event)
{
    worker->progress.failed++;
    if (!worker->orders.files.durable)
        return;
    aside_add(worker->aside, &worker->progress, event);
    worker->unsettled = true;
    worker->bulky |= worker->aside->len > DISK_SEGMENT;
}

/* Frees the disk space of events that were replayed. */
static void shrink_aside(const struct worker *worker, const struct progress *before)
{
    const struct progress *now = &worker->committed.progress;
    int fd = worker->orders.files.aside;

    /* Neither failure matters: the cursor says which part counts. */
    if (now->aside_size == 0 && before->aside_size > 0)
        (void)!ftruncate(fd, 0);
    else if (now->aside.at.offset > before->aside.at.offset && span_is_empty(&now->aside))
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)now->aside.at.offset);
}

static bool save_cursor(struct worker *worker, GError **error)
{
    struct cursor *cursor = &worker->committed;
    struct progress *progress = &worker->progress;
    struct progress before = cursor->progress;

    if (progress->aside.at.offset >= progress->aside_size) {
        progress->aside = (struct span){0};
        progress->aside_size = progress->aside_count = 0;
    }
    cursor->progress = *progress;
    g_clear_pointer(&cursor->state, g_bytes_unref);
    cursor->state = worker->state ? g_bytes_ref(worker->state) : NULL;
    if (!cursor_save(cursor, &worker->orders.files, error)) {
        /* Which cursor the disk holds is unknown, so leave the files to the next start. */
        g_array_set_size(cursor->marks, 0);
        return false;
    }
    shrink_aside(worker, &before);
    return true;
}

bool commit_store(struct worker *worker)
{
    GError **error = &worker->error;

    if (!worker->unsettled &&
        memcmp(&worker->progress, &worker->committed.progress, sizeof worker->progress) == 0)
        return true;
    if (!emit_send(worker, error) || !files_write_out(worker, error) ||
        !aside_write(worker->aside, &worker->progress, &worker->orders.files, error) ||
        !files_sync(worker, error) || !save_cursor(worker, error)) {
        worker->ending = ENDED_STUCK;
        return false;
    }
    worker->unsettled = false;
    worker->control->uncommitted = 0;
    worker->control->aside_count = worker->progress.aside_count;
    commit_publish_acked(worker);
    link_send(worker->orders.link_fd, LINK_COMMITTED, progress_oldest_needed(&worker->progress),
              (sb_str){0});
    return true;
}

static sb_status flush_plugin(struct worker *worker)
{
    struct retrying retrying = {0};
    sb_status status;

    do {
        worker_call(worker, PHASE_FLUSH);
        status = worker->plugin.flush(&worker->api, worker->user);
        worker_enter(worker, PHASE_HOST);
    } while (status == SB_RETRY && failure_wait(worker, &retrying, PHASE_FLUSH));
    if (status != SB_RETRY)
        failure_resumed(worker, &retrying);
    return status;
}

/* A lone event that is still at hand is set aside. Others have to come again, one by one. */
static bool settle_failed_flush(struct worker *worker, struct event *alone)
{
    if (!alone && worker->control->uncommitted > 0) {
        g_autofree char *text = failure_describe(worker, "failed", PHASE_FLUSH);

        worker->ending = ENDED_FLUSH;
        return error_set(&worker->error, "%s", text);
    }
    failure_report(worker, LINK_FAILED, PHASE_FLUSH);
    g_hash_table_remove_all(worker->late_failures);
    if (alone && !worker->delivery.failed) {
        worker->progress.handled--;
        commit_set_aside(worker, alone);
    }
    return true;
}

bool commit(struct worker *worker)
{
    int64_t started_ms = clock_ms();
    struct event *alone = worker->control->uncommitted == 1 ? worker->delivery.event : NULL;
    sb_status status = SB_OK;

    worker->delivery.event = NULL;
    if (worker->needs_flush && worker->plugin.flush)
        status = flush_plugin(worker);
    if (status == SB_RETRY) {
        worker->interrupted = worker->torn = true;
        return false;
    }
    if (status == SB_OK ? !settle_late_failures(worker) : !settle_failed_flush(worker, alone))
        return false;
    worker->needs_flush = false;
    bool ok = commit_store(worker);

    int64_t now_ms = clock_ms();
    int64_t gap_ms = (now_ms - started_ms) * WORK_PER_COMMIT;
    worker->next_commit_ms = now_ms + CLAMP(gap_ms, COMMIT_GAP_MS, LONGEST_COMMIT_GAP_MS);
    return ok;
}
