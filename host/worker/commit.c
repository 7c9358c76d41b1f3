/* Makes a worker's progress final: the plugin's flush, and then the transaction. */
#include "base/error.h"
#include "common/clock.h"
#include "worker/internal.h"

static void api_save_state(const sb_host *host, const void *data, size_t len)
{
    transaction_save_state(&worker_of(host)->transaction, data, len);
}

static sb_str api_saved_state(const sb_host *host)
{
    const struct saved_state *state = &worker_of(host)->transaction.state;

    return (sb_str){state->bytes ? (const char *)state->bytes->data : NULL, state->size};
}

static int32_t api_append_state(const sb_host *host, const void *data, size_t len)
{
    return transaction_append_state(&worker_of(host)->transaction, data, len);
}

static sb_file *api_open_file(const sb_host *host, const char *path)
{
    struct worker *worker = worker_of(host);
    g_autoptr(GError) error = NULL;
    bool probe = worker->control->phase == PHASE_CHECK;
    sb_file *file = files_open(&worker->transaction, path ? path : "-", probe, &error);

    if (file)
        link_send(worker->orders.link_fd, LINK_OUTPUT, 0, sb_str_of(file->mark.path));
    else
        plugin_fail_over(host, path ? path : "-", error);
    return file;
}

static void api_write(const sb_host *host, sb_file *file, const char *data, size_t len)
{
    files_append(&worker_of(host)->transaction, file, (sb_str){data, len});
}

void commit_init(struct worker *worker)
{
    worker->plugin.api.save_state = api_save_state;
    worker->plugin.api.saved_state = api_saved_state;
    worker->plugin.api.append_state = api_append_state;
    worker->plugin.api.open_file = api_open_file;
    worker->plugin.api.write = api_write;
}

void commit_publish_acked(struct worker *worker)
{
    struct control *control = worker->control;

    atomic_store_explicit(&control->handled, worker->transaction.progress.handled,
                          memory_order_relaxed);
    atomic_store_explicit(&control->failed, worker->transaction.progress.failed,
                          memory_order_relaxed);
    atomic_store_explicit(&control->acked_seq, worker->transaction.progress.live.seq,
                          memory_order_release);
}

bool commit_store(struct worker *worker)
{
    struct transaction *transaction = &worker->transaction;

    if (!send_what_is_due(worker, &worker->error))
        return false;
    /* What is stored may say that the emits are done, so they cannot wait for room. */
    if (transaction->has_changes && !send_reserved(worker, &worker->error))
        return false;
    if (transaction_is_empty(transaction))
        return true;
    if (!transaction_store(transaction, &worker->error))
        return false;
    worker->control->uncommitted = 0;
    worker->control->aside_count = worker->transaction.progress.aside_count;
    commit_publish_acked(worker);
    link_send(worker->orders.link_fd, LINK_COMMITTED,
              progress_oldest_needed(&worker->transaction.progress), (sb_str){0});
    return true;
}

static sb_status flush_plugin(struct worker *worker)
{
    struct retrying retrying = {0};
    sb_status status;

    files_remember(&worker->transaction);
    do {
        plugin_enter(&worker->plugin, PHASE_FLUSH);
        status = worker->plugin.descriptor.flush(&worker->plugin.api, worker->plugin.user);
        plugin_leave(&worker->plugin);
    } while (status == SB_RETRY && failure_wait(worker, &retrying, PHASE_FLUSH));
    files_leave_out_kept(&worker->transaction, NULL);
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
        worker->transaction.progress.handled--;
        transaction_set_aside(&worker->transaction, alone);
    }
    return true;
}

bool commit(struct worker *worker)
{
    int64_t started_ms = clock_ms();
    struct event *alone = worker->control->uncommitted == 1 ? worker->delivery.event : NULL;
    sb_status status = SB_OK;

    worker->delivery.event = NULL;
    if (worker->transaction.needs_flush && worker->plugin.descriptor.flush)
        status = flush_plugin(worker);
    if (status == SB_RETRY) {
        scheduler_interrupt(&worker->scheduler, true);
        return false;
    }
    if (status == SB_OK ? !settle_late_failures(worker) : !settle_failed_flush(worker, alone))
        return false;
    worker->transaction.needs_flush = false;
    bool ok = commit_store(worker);
    scheduler_note_commit(&worker->scheduler, started_ms, clock_ms());
    return ok;
}
