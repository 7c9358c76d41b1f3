/* The worker's loop: read the journal, hand events over, commit, sleep. */
#include "base/error.h"
#include "common/clock.h"
#include "journal/aside.h"
#include "worker/internal.h"

enum {
    LAZY_COMMIT_MS = 5000, /* For a position that only moved past events of no interest. */
    BUSY_GAP_US = 400,
    NAP_US = 750,
};

/* One pass through a batch of the live journal or of a replay. */
struct pass {
    struct worker *worker;
    struct place *at;
    bool replayed;
};

static int64_t coarse_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
}

static int64_t commit_due_ms(const struct worker *worker)
{
    uint64_t stride = worker->progress.live.offset - worker->committed.progress.live.offset;

    if (stride > worker->journal->stride)
        return worker->orders.files.durable ? worker->next_commit_ms : 0;
    if (worker->unsettled || worker->needs_flush)
        return worker->next_commit_ms;
    return stride > 0 ? worker->next_commit_ms + LAZY_COMMIT_MS : CLOCK_NEVER;
}

static bool write_out(struct worker *worker)
{
    GError **error = &worker->error;

    worker->bulky = false;
    if (emit_send(worker, error) && files_write_out(worker, error) &&
        (worker->aside->len < DISK_SEGMENT ||
         aside_write(worker->aside, &worker->progress, &worker->orders.files, error)))
        return true;
    worker->ending = ENDED_STUCK;
    return false;
}

/* All that has to happen between two events. False if the worker is to end. */
static bool do_chores(struct worker *worker, int64_t now_ms)
{
    if (!worker->unsettled)
        commit_publish_acked(worker);
    if (worker_should_stop(worker) || (worker->bulky && !write_out(worker)))
        return false;
    callbacks_run(worker, now_ms);
    return now_ms < commit_due_ms(worker) || commit(worker);
}

void deliver_announce(struct worker *worker, const struct event *event)
{
    struct control *control = worker->control;
    sb_str type = event->base.type;
    size_t len = MIN(type.len, sizeof control->type - 1);

    control->seq = event->base.seq;
    control->hops = event->hops;
    *(char *)mempcpy(control->type, type.ptr, len) = '\0';
}

static void hand_over(struct worker *worker, struct event *event)
{
    deliver_announce(worker, event);
    worker->delivery = (struct delivery){event};
    sb_bus_emit(worker->bus, &event->base);
    if (worker->interrupted || worker->delivery.handlers_done == 0)
        return;
    worker->control->uncommitted++;
    worker->needs_flush = true;
    worker->unsettled |= worker->plugin.flush != NULL;
    if (worker->delivery.failed)
        commit_set_aside(worker, event);
    else
        worker->progress.handled++;
}

static bool visit(struct event *event, void *data)
{
    const struct pass *pass = data;
    struct worker *worker = pass->worker;
    const struct search *search = &worker->orders.search;
    uint64_t seq = event->base.seq;

    if (worker->topics & topic_of(event->base.kind, event->base.type))
        worker->wanted_events++;
    scratch_reset(worker->scratch);
    bool wanted = filter_matches(worker->when, &event->base, worker->scratch);
    bool alone = seq == search->suspect || (wanted && worker->control->careful > 0);
    if (alone && !commit(worker))
        return false;
    if (seq == search->condemned)
        commit_set_aside(worker, event);
    else if (wanted)
        hand_over(worker, event);
    if (worker->interrupted)
        return false;

    pass->at->seq = seq + 1;
    worker->unsettled |= pass->replayed;
    worker->progress.aside_count -= pass->at == &worker->progress.aside.at;
    worker->control->careful -= worker->control->careful > 0 && worker->delivery.event &&
                                worker->delivery.handlers_done > 0;
    bool ok = !alone || commit(worker);
    worker->delivery.event = NULL;
    return ok && do_chores(worker, coarse_ms());
}

static void read_batch(struct worker *worker, struct reader *reader, struct place *at,
                       uint64_t limit)
{
    bool from_aside = reader == &worker->aside_reader;
    struct pass pass = {worker, at, at != &worker->progress.live};
    static const uint32_t all_kinds = BATCH_ALL_KINDS;
    const uint32_t *kinds = from_aside ? &all_kinds : &worker->kinds;

    /* Set-aside events are in no order, so one's `seq` says nothing about the next. */
    if (reader_visit(reader, at, at->offset + 1, limit, kinds, visit, &pass) && from_aside)
        at->seq = 0;
    worker->unsettled |= pass.replayed;
    if (reader->lost)
        link_send(worker->orders.link_fd, LINK_LOST, reader->lost, (sb_str){0});
    reader->lost = 0;
    if (reader->error) {
        errno = reader->error;
        worker->ending = ENDED_STUCK;
        error_set_errno(&worker->error, "cannot read the journal");
    }
}

static struct span *oldest_wanted(struct progress *progress)
{
    struct span *oldest = NULL;

    for (struct span *span = progress->unseen; span < progress->unseen + UNSEEN_SPANS; span++) {
        if (span->wanted && !span_is_empty(span) && (!oldest || span->end < oldest->end))
            oldest = span;
    }
    return oldest;
}

/* Live events come first, and replays fill the gaps. False if there is nothing to read. */
static bool read_next(struct worker *worker)
{
    struct progress *progress = &worker->progress;
    uint64_t head = worker->journal->head;
    struct span *unseen;

    if (progress->live.offset < head)
        read_batch(worker, &worker->reader, &progress->live, head);
    else if (!span_is_empty(&progress->aside))
        read_batch(worker, &worker->aside_reader, &progress->aside.at, progress->aside.end);
    else if ((unseen = oldest_wanted(progress)))
        read_batch(worker, &worker->reader, &unseen->at, unseen->end);
    else
        return false;
    return true;
}

static void park(struct worker *worker, uint32_t heard)
{
    struct progress *committed = &worker->committed.progress;
    int64_t due_ms = commit_due_ms(worker);
    struct parking parking = {worker->progress.live, worker->topics, committed->live.offset + 1,
                              !worker->unsettled};

    parking.releases = due_ms == CLOCK_NEVER && !worker->orders.files.durable;
    if (parking.releases)
        parking.wake_offset = UINT64_MAX;
    else if (due_ms != CLOCK_NEVER)
        parking.wake_offset += worker->journal->stride;
    if (parking.wake_offset <= parking.at.offset)
        parking.wake_offset = UINT64_MAX;
    worker->progress.live =
        subscription_park(&worker->control->subscription, worker->journal, parking, heard,
                          MIN(MIN(due_ms, worker->next_timer_ms), INT64_MAX / 1000) * 1000);
    if (parking.releases)
        committed->live = worker->progress.live;
}

static bool rest(struct worker *worker, uint32_t heard)
{
    bool only_passing = !worker->orders.files.durable && worker->wanted_events == 0 &&
                        !worker->unsettled && !worker->needs_flush;

    if (!write_out(worker))
        return false;
    if ((worker->control->requests & REQUEST_HURRY || only_passing) && !commit(worker))
        return false;
    int64_t began_us = g_get_monotonic_time();
    if (worker->rested_us < (int64_t)worker->wanted_events * BUSY_GAP_US)
        subscription_sleep(&worker->control->subscription, heard, began_us + NAP_US);
    else
        park(worker, heard);
    worker->rested_us = g_get_monotonic_time() - began_us;
    worker->wanted_events = 0;
    return true;
}

void deliver_until_stopped(struct worker *worker)
{
    uint32_t heard;

    do {
        heard = worker->control->subscription.bell;
    } while (do_chores(worker, clock_ms()) && (read_next(worker) || rest(worker, heard)));
}
