/* The worker's loop: deliver, commit and sleep, each when the scheduler says so. */
#include "common/clock.h"
#include "worker/internal.h"

static struct uncommitted uncommitted_work(const struct worker *worker)
{
    const struct transaction *transaction = &worker->transaction;

    return (struct uncommitted){
        .from = transaction->committed.progress.live.offset,
        .to = transaction->progress.live,
        .stride = worker->journal->stride,
        .has_changes = transaction->has_changes,
        .needs_flush = transaction->needs_flush,
    };
}

static bool write_out(struct worker *worker)
{
    return send_what_is_due(worker, &worker->error) &&
           transaction_write_out(&worker->transaction, &worker->error);
}

bool loop_do_chores(struct worker *worker, int64_t now_ms)
{
    bool offer_is_due = now_ms >= scheduler_offer_due_ms(&worker->scheduler);

    if (!worker->transaction.has_changes)
        commit_publish_acked(worker);
    if (worker_should_stop(worker))
        return false;
    if ((worker->transaction.has_large_buffer || offer_is_due) && !write_out(worker))
        return false;
    callbacks_run(worker, now_ms);

    struct uncommitted work = uncommitted_work(worker);
    return now_ms < scheduler_commit_due_ms(&worker->scheduler, &work) || commit(worker);
}

static int64_t next_deadline_us(const struct worker *worker, const struct uncommitted *work)
{
    int64_t commit_ms = scheduler_commit_due_ms(&worker->scheduler, work);
    int64_t offer_ms = scheduler_offer_due_ms(&worker->scheduler);
    int64_t first_ms = MIN(MIN(commit_ms, offer_ms), worker->callbacks.next_timer_ms);

    return first_ms < CLOCK_NEVER / 1000 ? first_ms * 1000 : CLOCK_NEVER;
}

static void park(struct worker *worker, uint32_t heard)
{
    struct transaction *transaction = &worker->transaction;
    struct uncommitted work = uncommitted_work(worker);
    struct parking parking = scheduler_parking(&worker->scheduler, &work, worker->plugin.topics);

    transaction->progress.live = subscription_park(&worker->control->subscription, worker->journal,
                                                   parking, heard, next_deadline_us(worker, &work));
    if (parking.releases)
        transaction->committed.progress.live = transaction->progress.live;
}

static bool rest(struct worker *worker, uint32_t heard)
{
    struct scheduler *scheduler = &worker->scheduler;
    struct uncommitted work = uncommitted_work(worker);
    bool commits = worker->control->requests & REQUEST_HURRY ||
                   scheduler_commits_before_rest(scheduler, &work);

    if (!write_out(worker) || (commits && !commit(worker)))
        return false;
    int64_t nap_us = scheduler_nap_us(scheduler);
    int64_t began_us = clock_us();
    if (nap_us > 0)
        subscription_sleep(&worker->control->subscription, heard, began_us + nap_us);
    else
        park(worker, heard);
    scheduler_note_rest(scheduler, clock_us() - began_us);
    return true;
}

void loop_until_stopped(struct worker *worker)
{
    for (;;) {
        uint32_t heard = worker->control->subscription.bell;

        if (!loop_do_chores(worker, clock_ms()))
            return;
        if (!deliver_next(worker) && !rest(worker, heard))
            return;
    }
}
