/* Gets a plugin's emits into the journal.
 *
 * Those that an event caused are reserved: they pass journal_cap, so that the
 * worker can always finish what holds the journal back. Those from outside are
 * ordinary input. When there is no room for them they wait here, and the timers
 * that emit wait too. They go as reserved only for a commit that depends on them,
 * or ahead of a handler's emits: at most one buffer each time that the journal fills.
 */
#include "base/error.h"
#include "common/clock.h"
#include "worker/internal.h"

#include <signalbus/text.h>

bool send_and_wait(struct worker *worker, enum link_type type, uint64_t number, sb_str body)
{
    int link = worker->orders.link_fd;

    if (!link_send(link, type, number, body))
        return false;
    while (link_receive(link, &worker->message)) {
        if (worker->message.type != LINK_QUESTION)
            return true;
        callbacks_queue_question(worker);
    }
    return false;
}

/* The EMITTED_... bits of the host's reply. */
static uint64_t exchange(struct worker *worker, sb_str emits, bool reserved)
{
    int64_t began_ms = clock_ms();
    uint64_t result =
        send_and_wait(worker, LINK_EMIT, reserved, emits) ? worker->message.number : 0;

    scheduler_note_offer(&worker->scheduler, result & EMITTED_HAS_ROOM, began_ms, clock_ms());
    return result;
}

static bool send_buffer(struct worker *worker, bool reserved)
{
    struct transaction *transaction = &worker->transaction;

    if (transaction->emits->len == 0)
        return true;
    if (!(exchange(worker, sb_text_view(transaction->emits), reserved) & EMITTED_SYNCED))
        return false;
    g_string_truncate(transaction->emits, 0);
    transaction->emits_have_cause = false;
    return true;
}

static void offer_buffer(struct worker *worker)
{
    const struct scheduler *scheduler = &worker->scheduler;

    /* An empty offer asks for room, without carrying the buffer there in vain. */
    if (clock_ms() >= scheduler_offer_due_ms(scheduler))
        exchange(worker, (sb_str){0}, false);
    if (scheduler->state != SCHEDULER_PUSHED_BACK)
        send_buffer(worker, false);
}

bool send_reserved(struct worker *worker, GError **error)
{
    return send_buffer(worker, true) ||
           error_set(error, "the journal cannot take the events that it emitted");
}

bool send_what_is_due(struct worker *worker, GError **error)
{
    if (worker->transaction.emits_have_cause)
        return send_reserved(worker, error);
    offer_buffer(worker);
    return true;
}
