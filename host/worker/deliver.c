/* Reads the journal and the set-aside file, and hands each event to the plugin. */
#include "base/error.h"
#include "common/clock.h"
#include "worker/internal.h"

/* One pass through a batch of the live journal or of a replay. */
struct pass {
    struct worker *worker;
    struct place *at;
    bool replayed;
};

/* True if a handler took it. */
static bool hand_over(struct worker *worker, struct event *event)
{
    control_name_event(worker->control, event);
    worker->delivery = (struct delivery){event};
    sb_bus_emit(worker->plugin.bus, &event->base);
    if (scheduler_is_ending(&worker->scheduler) || worker->delivery.handlers_done == 0)
        return false;
    worker->control->uncommitted++;
    worker->transaction.needs_flush = true;
    if (worker->plugin.descriptor.flush)
        worker->transaction.has_changes = true;
    if (worker->delivery.failed)
        transaction_set_aside(&worker->transaction, event);
    else
        worker->transaction.progress.handled++;
    return true;
}

/* Whether the instance's `on`, if it has one, names amendments or the type that this one amends. */
static bool is_listed(const struct plugin *plugin, const sb_amendment *amendment)
{
    const sb_event *form = amendment->was ? amendment->was : amendment->now;

    for (char **type = plugin->types; type && *type; type++) {
        uint32_t kind = event_kind_of(sb_str_of(*type));

        if (kind == SB_KIND_AMENDMENT || kind == form->kind)
            return true;
    }
    return !plugin->types;
}

static bool passes_filter(struct plugin *plugin, struct event *event)
{
    if (event->base.kind == SB_KIND_AMENDMENT && !is_listed(plugin, &event->amendment))
        return false;
    scratch_reset(plugin->scratch);
    return filter_admits(plugin->when, &event->base, plugin->scratch);
}

static void move_past(const struct pass *pass, uint64_t seq)
{
    struct transaction *transaction = &pass->worker->transaction;

    pass->at->seq = seq + 1;
    if (pass->replayed)
        transaction->has_changes = true;
    if (pass->at == &transaction->progress.aside.at)
        transaction->progress.aside_count--;
}

static bool visit(struct event *event, void *data)
{
    const struct pass *pass = data;
    struct worker *worker = pass->worker;
    struct control *control = worker->control;
    const struct search *search = &worker->orders.search;
    uint64_t seq = event->base.seq;
    bool wanted = passes_filter(&worker->plugin, event);
    bool alone = seq == search->suspect || (wanted && control->single_commits > 0);

    if (worker->plugin.topics & topic_of(event->base.kind, event->base.type))
        worker->scheduler.wanted_events++;
    if (alone && !commit(worker))
        return false;
    if (seq == search->condemned)
        transaction_set_aside(&worker->transaction, event);
    else if (wanted && hand_over(worker, event) && control->single_commits > 0)
        control->single_commits--;
    if (scheduler_is_ending(&worker->scheduler))
        return false;

    move_past(pass, seq);
    bool ok = !alone || commit(worker);
    worker->delivery.event = NULL;
    return ok && loop_do_chores(worker, clock_coarse_ms());
}

static void read_batch(struct worker *worker, struct reader *reader, struct place *at,
                       uint64_t limit)
{
    bool from_aside = reader == &worker->aside_reader;
    struct pass pass = {worker, at, at != &worker->transaction.progress.live};
    static const uint32_t all_kinds = BATCH_ALL_KINDS;
    const uint32_t *kinds = from_aside ? &all_kinds : &worker->plugin.kinds;

    /* Set-aside events are in no order, so one's `seq` says nothing about the next. */
    if (reader_visit(reader, at, at->offset + 1, limit, kinds, visit, &pass) && from_aside)
        at->seq = 0;
    if (pass.replayed)
        worker->transaction.has_changes = true;
    if (reader->lost)
        link_send(worker->orders.link_fd, LINK_LOST, reader->lost, (sb_str){0});
    reader->lost = 0;
    if (reader->error) {
        errno = reader->error;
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

/* Live events come first, and replays fill the gaps. */
bool deliver_next(struct worker *worker)
{
    struct progress *progress = &worker->transaction.progress;
    uint64_t head = worker->journal->head;
    struct place wanted_from =
        topics_skip_unwanted(worker->journal, progress->live, worker->plugin.topics);
    struct span *unseen;

    if (wanted_from.offset > progress->live.offset)
        progress->live = wanted_from;
    else if (progress->live.offset < head)
        read_batch(worker, &worker->reader, &progress->live, head);
    else if (!span_is_empty(&progress->aside))
        read_batch(worker, &worker->aside_reader, &progress->aside.at, progress->aside.end);
    else if ((unseen = oldest_wanted(progress)))
        read_batch(worker, &worker->reader, &unseen->at, unseen->end);
    else
        return false;
    return true;
}
