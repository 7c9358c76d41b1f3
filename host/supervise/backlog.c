/* The host's own changes to a cursor, made while the instance has no worker. */
#include "supervise/backlog.h"

#include "base/error.h"
#include "supervise/internal.h"

#include <sys/stat.h>
#include <unistd.h>

static bool save(struct instance *instance, struct cursor *cursor, GError **error)
{
    if (!cursor_save(cursor, &instance->files, error))
        return false;
    instance_adopt_cursor(instance, cursor);
    return true;
}

static void move_to_end(struct progress *progress, struct place head)
{
    progress_add_unseen(progress, (struct span){progress->live, head.offset});
    progress->live = head;
}

/* For a position that has jumped: what the last worker left uncommitted will not come again. */
static void keep_uncommitted_output(const struct instance *instance)
{
    (void)!ftruncate(instance->files.writes, 0);
}

static uint64_t file_size(int fd)
{
    struct stat info;

    return fstat(fd, &info) == 0 ? (uint64_t)info.st_size : 0;
}

/* Whenever the cursor and the journal disagree, no kept event is skipped. */
static void fit_to_journal(const struct instance *instance, struct cursor *cursor)
{
    struct journal *journal = instance->context->journal;
    struct progress *progress = &cursor->progress;
    struct place head = journal_head(journal);
    struct place tail = {journal_tail(journal), 0};
    uint64_t identity = journal_access(journal).shared->identity;
    const char *name = instance->spec->name;
    bool is_new = cursor->generation == 0 && file_size(instance->files.slots[0]) == 0;

    if (progress->journal != identity) {
        if (!is_new)
            log_line("plugin %s: its cursor is damaged or from another journal, so it starts at "
                     "the oldest event that is kept",
                     name);
        if (cursor->generation == 0)
            progress->aside_size = file_size(instance->files.aside);
        progress->journal = identity;
        progress->live = tail;
        memset(progress->unseen, 0, sizeof progress->unseen);
    }
    if (progress->live.offset > head.offset || progress->live.seq > head.seq) {
        log_line("plugin %s: its cursor is past the journal's end, so it goes on from the end",
                 name);
        progress->live = head;
    }
    progress->live.offset = MAX(progress->live.offset, tail.offset);
    for (struct span *span = progress->unseen; span < progress->unseen + UNSEEN_SPANS; span++)
        span->end = MIN(span->end, progress->live.offset);
    if (is_new || progress->removed)
        move_to_end(progress, instance->joined);
    progress->removed = false;
}

bool backlog_open(struct instance *instance, GError **error)
{
    AUTO_CURSOR cursor = {0};

    if (!cursor_load(&cursor, &instance->files, error))
        return false;
    instance->has_history = *cursor.plugin && !cursor.progress.removed;
    instance->is_edited = instance->has_history && cursor.section != spec_identity(instance->spec);
    bool is_first = cursor.generation == 0;
    struct progress stored = cursor.progress;
    fit_to_journal(instance, &cursor);
    if (stored.journal != cursor.progress.journal ||
        stored.live.offset != cursor.progress.live.offset)
        keep_uncommitted_output(instance);
    /* Both files get their blocks now, while the disk has room. */
    return (!is_first || cursor_save(&cursor, &instance->files, error)) &&
           save(instance, &cursor, error);
}

void backlog_take_stock(struct instance *instance, const struct control *control,
                        struct place released)
{
    g_autoptr(GError) error = NULL;
    AUTO_CURSOR cursor = {0};
    struct progress *progress = &cursor.progress;
    uint64_t acked_seq = control_acked_seq(control);

    if (instance->is_ready)
        instance->kinds = control->kinds;
    if (cursor_load(&cursor, &instance->files, &error)) {
        uint64_t stored_seq = progress->live.seq;

        if (released.offset > progress->live.offset)
            progress->live = released;
        instance_adopt_cursor(instance, &cursor);
        if (acked_seq > progress->live.seq &&
            acked_seq <= journal_head(instance->context->journal).seq) {
            progress->live.seq = acked_seq;
            progress->handled = control->handled;
            progress->failed = control->failed;
        }
        if (progress->live.seq != stored_seq)
            save(instance, &cursor, &error);
    }
    if (error)
        log_line("plugin %s: %s", instance->spec->name, error->message);
}

bool backlog_skip(struct instance *instance, uint64_t *count, GError **error)
{
    struct place head = journal_head(instance->context->journal);
    AUTO_CURSOR cursor = {0};

    if (!cursor_load(&cursor, &instance->files, error))
        return false;
    *count = head.seq - MAX(cursor.progress.live.seq, 1);
    move_to_end(&cursor.progress, head);
    keep_uncommitted_output(instance);
    for (int i = 0; i < UNSEEN_SPANS; i++)
        cursor.progress.unseen[i].wanted = false;
    return save(instance, &cursor, error);
}

bool backlog_replay_aside(struct instance *instance, uint64_t *count, GError **error)
{
    AUTO_CURSOR cursor = {0};

    if (!cursor_load(&cursor, &instance->files, error))
        return false;
    *count = cursor.progress.aside_count;
    cursor.progress.aside.end = cursor.progress.aside_size;
    return save(instance, &cursor, error);
}

/* The part of `span` that is kept and arrived at or after `since_ns`. */
static struct span part_since(struct journal *journal, struct span span, int64_t since_ns,
                              uint64_t *count)
{
    struct span part = {{span.end, 0}, span.end, true};
    uint64_t offset = MAX(span.at.offset, journal_tail(journal));
    struct reader reader;

    journal_reader_init(journal, &reader);
    for (const struct batch *batch; (batch = reader_next(&reader, offset, span.end, 0));
         offset = batch_end(batch).offset) {
        uint64_t first_seq = CLAMP(span.at.seq, batch->first_seq, batch_end(batch).seq);

        if (span_is_empty(&part) && batch->arrival_ns >= since_ns)
            part.at = (struct place){batch->position, MAX(first_seq, span.at.seq)};
        if (!span_is_empty(&part))
            *count += batch_end(batch).seq - first_seq;
    }
    reader_clear(&reader);
    return part;
}

bool backlog_replay_history(struct instance *instance, int64_t since_ns, uint64_t *count,
                            GError **error)
{
    struct journal *journal = instance->context->journal;
    struct span parts[UNSEEN_SPANS] = {0};
    AUTO_CURSOR cursor = {0};

    if (!cursor_load(&cursor, &instance->files, error))
        return false;
    /* Nothing that is counted may expire before it is sent. */
    journal_hold(journal, &instance->hold, journal_tail(journal));
    *count = 0;
    for (int i = 0; i < UNSEEN_SPANS; i++) {
        struct span *span = &cursor.progress.unseen[i];

        if (span->wanted || span_is_empty(span))
            continue;
        parts[i] = part_since(journal, *span, since_ns, count);
        span->end = parts[i].at.offset > journal_tail(journal) ? parts[i].at.offset : 0;
    }
    for (int i = 0; i < UNSEEN_SPANS; i++)
        progress_add_unseen(&cursor.progress, parts[i]);
    return save(instance, &cursor, error);
}
