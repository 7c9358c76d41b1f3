/* Moves a stalled instance's events to its set-aside file, before they fill the journal. */
#include "event/declared.h"
#include "expr/filter.h"
#include "journal/aside.h"
#include "supervise/internal.h"

#include <inttypes.h>

enum {
    STEP = 64 << 20
};

struct shedding {
    const struct cursor_files *files;
    struct cursor *cursor;
    struct filter *when;
    struct scratch *scratch;
    GString *pending;
    GError *error;
};

static bool set_aside_if_wanted(struct event *event, void *data)
{
    struct shedding *shedding = data;

    scratch_reset(shedding->scratch);
    if (filter_admits(shedding->when, &event->base, shedding->scratch))
        aside_add(shedding->pending, &shedding->cursor->progress, event);
    return shedding->pending->len < DISK_SEGMENT ||
           aside_write(shedding->pending, &shedding->cursor->progress, shedding->files,
                       &shedding->error);
}

static bool shed(struct instance *instance, struct shedding *shedding, uint64_t target)
{
    struct journal *journal = instance->context->journal;
    struct progress *progress = &shedding->cursor->progress;
    struct reader reader;

    journal_reader_init(journal, &reader);
    bool ok = reader_visit(&reader, &progress->live, target, journal_head(journal).offset,
                           &instance->kinds, set_aside_if_wanted, shedding);
    reader_clear(&reader);
    /* A replay that holds the journal back is dropped; it can be asked for again. */
    for (int i = 0; i < UNSEEN_SPANS; i++) {
        if (progress->unseen[i].at.offset < target)
            progress->unseen[i].wanted = false;
    }
    return ok && aside_write(shedding->pending, progress, shedding->files, &shedding->error) &&
           cursor_save(shedding->cursor, shedding->files, &shedding->error);
}

void backlog_shed(struct instance *instance, uint64_t target)
{
    /* The worker has checked the filter's names, so here any will do. */
    static const char *const any_fields[] = {"*", NULL};
    const char *when = settings_get(instance->spec->settings, "when").text.ptr;
    struct cursor cursor;

    declared_use(instance->spec->section->event_types);
    struct shedding shedding = {&instance->files, &cursor,
                                when ? filter_compile(when, any_fields, NULL) : NULL, scratch_new(),
                                g_string_new(NULL)};
    bool ok = cursor_load(&cursor, &instance->files, &shedding.error);
    uint64_t before = cursor.progress.aside_count;

    /* Each step frees its part of the journal, so that intake need not wait for all of it. */
    while (ok && progress_oldest_needed(&cursor.progress) < target &&
           (ok = shed(instance, &shedding, MIN(target, cursor.progress.live.offset + STEP))))
        instance_adopt_cursor(instance, &cursor);
    if (ok) {
        g_autofree char *text =
            g_strdup_printf("fell so far behind that %" PRIu64 " events were set aside",
                            cursor.progress.aside_count - before);

        health_fault(instance, text, 0, true);
    } else {
        health_fault(instance, shedding.error ? shedding.error->message : "cannot read the journal",
                     0, false);
    }
    cursor_clear(&cursor);
    filter_free(shedding.when);
    scratch_free(shedding.scratch);
    g_string_free(shedding.pending, true);
    g_clear_error(&shedding.error);
}
