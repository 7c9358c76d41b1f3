/* A ticket goes from `queued`, by a write, to `written`, and by a sync to done.
 * One thread at a time writes and one syncs, each for all the tickets that are
 * ready. Whatever is left over falls to the intake's own thread. */
#include "input/intake.h"

#include "base/error.h"
#include "base/lock.h"

enum {
    RETRY_MS = 50,       /* Nothing tells when a full disk has room again. */
    QUICK_SYNC_US = 2000 /* A caller may be held up for so long. */
};

struct intake {
    struct journal *journal;
    bool is_durable;
    struct decoder_pool decoders;
    struct writer *writer;
    pthread_t thread;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t has_work;
    GQueue queued;
    GQueue waiting; /* For room. They came before all that are queued. */
    GQueue written; /* Or refused. */
    GError *why_waiting;
    int64_t retry_ms;
    int64_t last_sync_us; /* How long it took. */
    uint64_t waiting_from[INPUT_COUNT];
    bool is_writing; /* The thread that set it has `waiting`, `why_waiting` and `has_given_up` to
                        itself. */
    bool is_syncing;
    bool has_given_up; /* On a stream, whose later tickets must not leave a gap. */
    atomic_bool stops_waiting;
    bool is_closing;
};

static void move_all(GQueue *to, GQueue *from)
{
    while (from->head)
        g_queue_push_tail_link(to, g_queue_pop_head_link(from));
}

static bool write_alone(struct intake *intake, GList *link)
{
    GError *cause = NULL;

    if (writer_write(intake->writer, link, link->next, &cause))
        return true;
    g_clear_error(&intake->why_waiting);
    intake->why_waiting = cause;
    return false;
}

static bool needs_room(const struct ticket *ticket)
{
    return ticket->input != INPUT_DERIVED && ticket->parcel.first;
}

/* False if the ticket has to wait. `is_behind` says that an earlier one does. */
static bool write_or_refuse(struct intake *intake, struct ticket *ticket, bool is_behind)
{
    if (!(is_behind && needs_room(ticket)) && write_alone(intake, &ticket->link))
        return true;
    if (intake->is_durable && !intake->stops_waiting && clock_ms() < ticket->deadline_ms)
        return false;
    if (intake->is_durable && ticket->deadline_ms == CLOCK_NEVER)
        intake->has_given_up = true;
    ticket->error = g_error_copy(intake->why_waiting);
    ticket->counts = (struct admitted){0};
    parcel_clear(&ticket->parcel);
    return true;
}

static bool is_backed_up(const struct intake *intake)
{
    return intake->waiting.head || intake->has_given_up;
}

/* Moves each ticket to `settled` or to `waiting`. */
static void write_one_by_one(struct intake *intake, GQueue *tickets, GQueue *settled)
{
    for (GList *link; (link = g_queue_pop_head_link(tickets));) {
        bool is_settled = write_or_refuse(intake, link->data, is_backed_up(intake));

        g_queue_push_tail_link(is_settled ? settled : &intake->waiting, link);
    }
}

static void count_waiting(struct intake *intake)
{
    memset(intake->waiting_from, 0, sizeof intake->waiting_from);
    for (const GList *link = intake->waiting.head; link; link = link->next)
        intake->waiting_from[((const struct ticket *)link->data)->input]++;
}

/* With the lock held, which it lets go of meanwhile. */
static void write_round(struct intake *intake, bool retries)
{
    GQueue tickets = G_QUEUE_INIT;
    GQueue settled = G_QUEUE_INIT;
    bool was_full = is_backed_up(intake);

    if (retries)
        move_all(&tickets, &intake->waiting);
    move_all(&tickets, &intake->queued);
    intake->is_writing = true;
    pthread_mutex_unlock(&intake->lock);

    if (!was_full && tickets.length > 1 && writer_write(intake->writer, tickets.head, NULL, NULL))
        settled = tickets;
    else
        write_one_by_one(intake, &tickets, &settled);

    pthread_mutex_lock(&intake->lock);
    intake->is_writing = false;
    move_all(&intake->written, &settled);
    if (retries || !was_full)
        intake->retry_ms = intake->waiting.head ? clock_ms() + RETRY_MS : CLOCK_NEVER;
    if (was_full || intake->waiting.head)
        count_waiting(intake);
}

/* With the lock held, which it lets go of meanwhile. */
static void sync_round(struct intake *intake)
{
    GQueue tickets = intake->written;
    int64_t started_us = clock_us();

    g_queue_init(&intake->written);
    intake->is_syncing = true;
    pthread_mutex_unlock(&intake->lock);

    journal_sync(intake->journal, JOURNAL_ALL_KEPT);
    int64_t took_us = clock_us() - started_us;
    for (GList *link; (link = g_queue_pop_head_link(&tickets));) {
        struct ticket *ticket = link->data;

        ticket->done(ticket);
    }

    pthread_mutex_lock(&intake->lock);
    intake->is_syncing = false;
    intake->last_sync_us = took_us;
}

static bool can_write(const struct intake *intake)
{
    return intake->queued.head && !intake->is_writing;
}

static bool can_sync(const struct intake *intake)
{
    return intake->written.head && !intake->is_syncing;
}

static void *do_leftovers(void *data)
{
    struct intake *intake = data;
    LOCKED(&intake->lock);

    while (!intake->is_closing) {
        bool retries = !intake->is_writing && clock_ms() >= intake->retry_ms;
        bool writes = retries || can_write(intake);

        if (writes)
            write_round(intake, retries);
        if (can_sync(intake))
            sync_round(intake);
        else if (!writes && (intake->is_writing || intake->retry_ms == CLOCK_NEVER))
            pthread_cond_wait(&intake->has_work, &intake->lock);
        else if (!writes)
            lock_wait(&intake->has_work, &intake->lock, intake->retry_ms);
    }
    return NULL;
}

static void flush(struct intake *intake, bool may_sync)
{
    pthread_mutex_lock(&intake->lock);
    if (can_write(intake))
        write_round(intake, false);
    if (can_sync(intake) &&
        (!intake->is_durable || (may_sync && intake->last_sync_us < QUICK_SYNC_US)))
        sync_round(intake);
    bool leaves_work = can_write(intake) || can_sync(intake) || intake->retry_ms != CLOCK_NEVER;
    pthread_mutex_unlock(&intake->lock);
    if (leaves_work)
        pthread_cond_signal(&intake->has_work);
}

void intake_write(struct intake *intake)
{
    flush(intake, false);
}

void intake_write_and_sync(struct intake *intake)
{
    flush(intake, true);
}

void intake_append(struct intake *intake, struct ticket *ticket)
{
    ticket->link = (GList){ticket};
    ticket->error = NULL;
    LOCKED(&intake->lock);
    g_queue_push_tail_link(&intake->queued, &ticket->link);
}

void intake_stop_waiting(struct intake *intake)
{
    intake->stops_waiting = true;
}

struct intake *intake_new(struct journal *journal, struct intake_rules *rules,
                          const char *state_dir, GError **error)
{
    struct stage_setup setup = {
        journal,   rules->prices,    rules->window, rules->call_memory, rules->session_timeout_ms,
        state_dir, rules->transforms};
    struct writer *writer =
        transforms_open(rules->transforms, error) ? writer_new(&setup, error) : NULL;

    if (!writer)
        return NULL;
    struct intake *intake = g_new(struct intake, 1);
    *intake = (struct intake){
        .journal = journal,
        .is_durable = state_dir != NULL,
        .writer = writer,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .retry_ms = CLOCK_NEVER,
    };
    if ((errno = pthread_create(&intake->thread, NULL, do_leftovers, intake))) {
        error_set_errno(error, "cannot start a thread");
        writer_free(writer);
        g_free(intake);
        return NULL;
    }
    decoder_pool_init(&intake->decoders, rules);
    return intake;
}

void intake_free(struct intake *intake)
{
    if (!intake)
        return;
    pthread_mutex_lock(&intake->lock);
    intake->is_closing = true;
    pthread_cond_signal(&intake->has_work);
    pthread_mutex_unlock(&intake->lock);
    pthread_join(intake->thread, NULL);
    writer_free(intake->writer);
    decoder_pool_clear(&intake->decoders);
    g_clear_error(&intake->why_waiting);
    g_free(intake);
}

void intake_set_rules(struct intake *intake, struct intake_rules *rules)
{
    /* Only a reload changes this pointer, and one runs at a time. */
    transforms_continue(rules->transforms, intake->decoders.rules.transforms);
    writer_set_transforms(intake->writer, rules->transforms);
    writer_set_prices(intake->writer, rules->prices);
    decoder_pool_set_rules(&intake->decoders, rules);
}

void intake_set_prices(struct intake *intake, struct prices *prices)
{
    writer_set_prices(intake->writer, prices);
    decoder_pool_set_prices(&intake->decoders, prices);
}

struct prices *intake_prices(struct intake *intake)
{
    LOCKED(&intake->decoders.lock);
    return prices_ref(intake->decoders.rules.prices);
}

GArray *intake_transform_statuses(struct intake *intake)
{
    LOCKED(&intake->decoders.lock);
    return transforms_statuses(intake->decoders.rules.transforms);
}

struct decoder *intake_borrow(struct intake *intake)
{
    return decoder_pool_take(&intake->decoders);
}

void intake_return(struct intake *intake, struct decoder *decoder)
{
    decoder_pool_give(&intake->decoders, decoder);
}

bool intake_is_failing(const struct intake *intake)
{
    return writer_is_failing(intake->writer);
}

struct intake_status intake_status(struct intake *intake)
{
    struct intake_status status = writer_status(intake->writer);

    status.ignored_scopes = otlp_ignored_scopes(intake->decoders.rules.otlp);
    LOCKED(&intake->lock);

    memcpy(status.waiting_from, intake->waiting_from, sizeof status.waiting_from);
    return status;
}

void intake_tick(struct intake *intake, bool is_final)
{
    writer_tick(intake->writer, is_final);
}

void intake_save(struct intake *intake)
{
    writer_save(intake->writer);
}
