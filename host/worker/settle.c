/* Events that a plugin fails after their handler has returned. No copy of them
 * is kept: the next commit reads them again from where the last one stood.
 * One that is older than that comes back from the plugin. */
#include "base/error.h"
#include "worker/internal.h"

#include <fcntl.h>

/* A key of `worker->late_failures`, which compares the first member only. */
struct late_failure {
    sb_key key;
    char cause[];
};

static guint key_hash(const void *key)
{
    return (guint)((const sb_key *)key)->low;
}

static gboolean key_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(sb_key)) == 0;
}

static void api_settle(const sb_host *host, sb_key key, sb_status status)
{
    struct worker *worker = worker_of(host);

    if (status != SB_OK && status != SB_RETRY) {
        struct late_failure *failure = g_malloc(sizeof *failure + worker->plugin.cause->len + 1);

        failure->key = key;
        memcpy(failure->cause, worker->plugin.cause->str, worker->plugin.cause->len + 1);
        g_hash_table_add(worker->late_failures, failure);
    }
    control_set_phase(worker->control, worker->control->phase);
}

static sb_status api_set_aside(const sb_host *host, sb_key key, uint64_t seq, sb_str json)
{
    struct worker *worker = worker_of(host);
    struct transaction *transaction = &worker->transaction;
    struct refusal refusal;
    struct event event;

    if (worker->control->phase == PHASE_CHECK)
        return host->fail(host, SB_FAIL, "set_aside cannot be called from check");
    if (!emit_read(worker, json, &event, &refusal)) {
        g_autofree char *reason = refusal_text(refusal);

        return host->fail(host, SB_FAIL, "set_aside: %s", reason);
    }
    if (event.base.kind == SB_KIND_AMENDMENT)
        event_name_forms(&event.amendment);
    event.base.key = key;
    event.base.seq = seq;
    if (transaction->progress.handled > 0)
        transaction->progress.handled--;
    transaction_set_aside(transaction, &event);
    return SB_OK;
}

static bool set_aside_if_failed(struct event *event, void *data)
{
    struct worker *worker = data;
    const struct late_failure *failure =
        g_hash_table_lookup(worker->late_failures, &event->base.key);

    if (failure) {
        control_name_event(worker->control, event);
        g_string_assign(worker->plugin.cause, failure->cause);
        failure_report(worker, LINK_FAILED, PHASE_HANDLER);
        worker->transaction.progress.handled--;
        transaction_set_aside(&worker->transaction, event);
        g_hash_table_remove(worker->late_failures, &event->base.key);
    }
    return g_hash_table_size(worker->late_failures) > 0;
}

/* Reads the batches at offsets `first` to `last`, each by itself, as their `seq` may go back. */
static bool search(struct worker *worker, struct store store, uint64_t first, uint64_t last,
                   uint64_t limit)
{
    static const uint32_t all_kinds = BATCH_ALL_KINDS;
    struct place at = {first};
    struct reader reader;

    reader_init(&reader, store);
    while (
        at.offset <= last && at.offset < limit &&
        reader_visit(&reader, &at, at.offset + 1, limit, &all_kinds, set_aside_if_failed, worker))
        at.seq = 0;
    int cause = reader.error;
    reader_clear(&reader);
    errno = cause;
    return cause == 0;
}

static struct store journal_store(const struct worker *worker)
{
    return store_of_journal(worker->journal, worker->orders.journal_fd, O_RDONLY);
}

bool settle_late_failures(struct worker *worker)
{
    const struct progress *from = &worker->transaction.committed.progress;
    const struct progress *to = &worker->transaction.progress;

    if (g_hash_table_size(worker->late_failures) == 0)
        return true;
    bool ok = search(worker, journal_store(worker), from->live.offset, to->live.offset,
                     worker->journal->head) &&
              search(worker, store_of_file(worker->orders.files.aside), from->aside.at.offset,
                     to->aside.at.offset, to->aside.end);
    for (int i = 0; ok && i < UNSEEN_SPANS; i++) {
        if (to->unseen[i].wanted)
            ok = search(worker, journal_store(worker), from->unseen[i].at.offset,
                        to->unseen[i].at.offset, to->unseen[i].end);
    }
    g_hash_table_remove_all(worker->late_failures);
    return ok || error_set_errno(&worker->error, "cannot read the journal");
}

void settle_init(struct worker *worker)
{
    worker->plugin.api.settle = api_settle;
    worker->plugin.api.set_aside = api_set_aside;
    worker->late_failures = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
}

void settle_clear(struct worker *worker)
{
    g_hash_table_unref(worker->late_failures);
}
