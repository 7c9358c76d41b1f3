#include "input/writer.h"

#include "base/lock.h"
#include "base/log.h"

#include <signalbus/text.h>

enum {
    GATHERED_SIZE = 64 << 10, /* Smaller chunks share a batch, and so a system call. */
    FAILURE_LIFE_MS = 10000
};

struct writer {
    struct journal *journal;
    _Atomic int64_t failed_ms; /* Of the last write, if that failed; otherwise 0. */

    pthread_mutex_t lock; /* Guards the rest. */
    struct stages *stages;
    GString *gathered;
    struct intake_status status;
    struct complaint failures;
};

struct writer *writer_new(const struct stage_setup *setup, GError **error)
{
    struct stages *stages = stages_open(setup, error);

    if (!stages)
        return NULL;
    struct writer *writer = g_new(struct writer, 1);
    *writer = (struct writer){setup->journal, .lock = PTHREAD_MUTEX_INITIALIZER, .stages = stages,
                              .gathered = g_string_new(NULL)};
    return writer;
}

void writer_free(struct writer *writer)
{
    if (!writer)
        return;
    stages_close(writer->stages);
    g_string_free(writer->gathered, true);
    g_free(writer);
}

static bool write_gathered(struct writer *writer, GError **error)
{
    bool ok = journal_write(writer->journal, sb_text_view(writer->gathered), error);

    g_string_truncate(writer->gathered, 0);
    return ok;
}

static bool write_records(struct writer *writer, sb_str records, GError **error)
{
    if (records.len >= GATHERED_SIZE)
        return write_gathered(writer, error) && journal_write(writer->journal, records, error);
    sb_text_add(writer->gathered, records.ptr, records.len);
    return writer->gathered->len < GATHERED_SIZE || write_gathered(writer, error);
}

static bool write_ticket(struct writer *writer, struct ticket *ticket, GError **error)
{
    ticket->counts = (struct admitted){0};
    for (const struct chunk *chunk = ticket->parcel.first; chunk; chunk = chunk->next)
        stages_preview(writer->stages, chunk->records, chunk->notes);
    if (!write_records(writer, stages_catch_up(writer->stages), error))
        return false;
    for (const struct chunk *chunk = ticket->parcel.first; chunk; chunk = chunk->next) {
        sb_str records =
            stages_admit(writer->stages, chunk->records, chunk->notes, &ticket->counts);

        if (!write_records(writer, records, error))
            return false;
    }
    return write_records(writer, stages_catch_up(writer->stages), error);
}

static bool write_tickets(struct writer *writer, GList *first, const GList *end, GError **error)
{
    for (GList *link = first; link != end; link = link->next) {
        if (!write_ticket(writer, link->data, error))
            return false;
    }
    return write_gathered(writer, error);
}

static bool are_derived(const GList *first, const GList *end)
{
    for (const GList *link = first; link != end; link = link->next) {
        if (((const struct ticket *)link->data)->input != INPUT_DERIVED)
            return false;
    }
    return true;
}

static void count(struct writer *writer, struct ticket *ticket)
{
    struct intake_status *status = &writer->status;
    const struct parcel *parcel = &ticket->parcel;

    /* To its sender, an event that a transform drops is accepted. */
    ticket->counts.accepted += transform_counts_keep(parcel->transformed);
    status->counts.accepted += ticket->counts.accepted;
    status->counts.duplicates += ticket->counts.duplicates;
    status->accepted_from[ticket->input] += ticket->counts.accepted;
    status->refused += parcel->refused;
    uint64_t copies = MIN(ticket->counts.copies, parcel->otlp.mapped);
    status->otlp.mapped += parcel->otlp.mapped - copies;
    status->otlp.ignored += parcel->otlp.ignored;
    status->otlp.repeated += parcel->otlp.repeated + copies;
    status->otlp.rejected += parcel->otlp.rejected;
    if (writer->failed_ms && ticket->counts.accepted > 0 && ticket->input != INPUT_DERIVED) {
        writer->failed_ms = 0;
        log_complain_at(LEVEL_INFO, &writer->failures, "the journal takes events again");
    }
}

/* Waiting tickets are tried again and again, so only the start of a failure is logged. */
static void take_back(struct writer *writer, const GError *cause)
{
    journal_undo(writer->journal);
    stages_undo(writer->stages);
    if (!writer_is_failing(writer))
        log_complain_at(LEVEL_ERROR, &writer->failures, "%s; new events wait or are turned away",
                        cause->message);
    writer->failed_ms = clock_ms();
}

bool writer_write(struct writer *writer, GList *first, const GList *end, GError **error)
{
    GError *cause = NULL;
    LOCKED(&writer->lock);

    journal_begin(writer->journal, are_derived(first, end));
    if (!write_tickets(writer, first, end, &cause)) {
        take_back(writer, cause);
        g_propagate_error(error, cause);
        return false;
    }
    stages_keep(writer->stages, journal_keep(writer->journal));
    for (GList *link = first; link != end; link = link->next) {
        struct ticket *ticket = link->data;

        count(writer, ticket);
        parcel_clear(&ticket->parcel);
    }
    return true;
}

/* The position to sync to, or 0 if nothing was written. */
static uint64_t write_due(struct writer *writer, bool is_final)
{
    g_autoptr(GError) cause = NULL;
    LOCKED(&writer->lock);
    sb_str records = stages_tick(writer->stages, is_final);

    journal_begin(writer->journal, false);
    if (!journal_write(writer->journal, records, &cause)) {
        take_back(writer, cause);
        return 0;
    }
    uint64_t end = journal_keep(writer->journal);
    stages_keep(writer->stages, end);
    return records.len > 0 ? end : 0;
}

void writer_tick(struct writer *writer, bool is_final)
{
    uint64_t end = write_due(writer, is_final);

    if (end)
        journal_sync(writer->journal, end);
}

void writer_set_prices(struct writer *writer, struct prices *prices)
{
    LOCKED(&writer->lock);

    stages_set_prices(writer->stages, prices);
}

void writer_set_transforms(struct writer *writer, struct transforms *transforms)
{
    LOCKED(&writer->lock);

    stages_set_transforms(writer->stages, transforms);
}

/* A failure expires, or a load balancer that heeds /healthz would never try us again. */
bool writer_is_failing(const struct writer *writer)
{
    int64_t failed_ms = writer->failed_ms;

    return failed_ms && clock_ms() - failed_ms < FAILURE_LIFE_MS;
}

struct intake_status writer_status(struct writer *writer)
{
    LOCKED(&writer->lock);
    struct intake_status status = writer->status;

    status.stages = stages_report(writer->stages);
    status.is_failing = writer_is_failing(writer);
    return status;
}

void writer_save(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    stages_snapshot(writer->stages);
    pthread_mutex_unlock(&writer->lock);
    stages_save(writer->stages);
}
