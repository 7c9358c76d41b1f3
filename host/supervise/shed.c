/* Moves a stalled instance's events to its set-aside file, before they fill the journal. */
#include "common/clock.h"
#include "event/declared.h"
#include "expr/filter.h"
#include "journal/aside.h"
#include "supervise/internal.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    PAUSE_AFTER_FAILURE_MS = 10000 /* Meanwhile the plugin gets a chance to do the work itself. */
};

struct shedding {
    const struct cursor_files *files; /* NULL to count only. */
    struct cursor *cursor;
    struct filter *when;
    struct scratch *scratch;
    GString *pending;
    GError *error;
};

static struct shedding shedding_new(const struct instance *instance, struct cursor *cursor,
                                    const struct cursor_files *files)
{
    /* The worker has checked the filter's names, so here any will do. */
    static const char *const any_fields[] = {"*", NULL};
    const char *when = settings_get(instance->spec->settings, "when").text.ptr;

    declared_use(instance->spec->section->event_types);
    return (struct shedding){files, cursor, when ? filter_compile(when, any_fields, NULL) : NULL,
                             scratch_new(), g_string_new(NULL)};
}

static void shedding_clear(struct shedding *shedding)
{
    filter_free(shedding->when);
    scratch_free(shedding->scratch);
    g_string_free(shedding->pending, true);
    g_clear_error(&shedding->error);
}

static bool set_aside_if_wanted(struct event *event, void *data)
{
    struct shedding *shedding = data;

    scratch_reset(shedding->scratch);
    if (filter_admits(shedding->when, &event->base, shedding->scratch))
        aside_add(shedding->pending, &shedding->cursor->progress, event);
    if (!shedding->files)
        g_string_truncate(shedding->pending, 0);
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

/* Whether its events before `target` would take less than half the room, set aside. */
static bool frees_the_disk(struct instance *instance, uint64_t target)
{
    struct journal *journal = instance->context->journal;
    struct survey *survey = &instance->survey;
    struct cursor count = {0};
    struct shedding shedding = shedding_new(instance, &count, NULL);
    struct reader reader;

    if (survey->from != instance->hold.offset)
        *survey = (struct survey){instance->hold.offset, {instance->hold.offset}};
    journal_reader_init(journal, &reader);
    reader_visit(&reader, &survey->at, target, journal_head(journal).offset, &instance->kinds,
                 set_aside_if_wanted, &shedding);
    survey->wanted_bytes += count.progress.aside_size;
    reader_clear(&reader);
    shedding_clear(&shedding);
    return survey->wanted_bytes < (target - survey->from) / 2;
}

uint64_t backlog_shed_target(struct instance *instance)
{
    struct journal *journal = instance->context->journal;
    uint64_t target = journal_shed_target(journal, instance->hold.offset);

    if (clock_ms() < instance->next_shed_ms)
        return 0;
    /* One that works frees the disk by itself. */
    if (target || state_is_working(instance_figures(instance).state))
        return target;
    target = journal_disk_shed_target(journal, instance->hold.offset);
    return target && frees_the_disk(instance, target) ? target : 0;
}

static void drop_uncommitted_aside(const struct instance *instance)
{
    AUTO_CURSOR cursor = {0};

    if (cursor_load(&cursor, &instance->files, NULL) && cursor.generation > 0)
        (void)!ftruncate(instance->files.aside, (off_t)cursor.progress.aside_size);
}

void backlog_shed(struct instance *instance, uint64_t target)
{
    struct cursor cursor;
    struct shedding shedding = shedding_new(instance, &cursor, &instance->files);
    bool ok = cursor_load(&cursor, &instance->files, &shedding.error);
    uint64_t before = cursor.progress.aside_count;

    /* Each step frees its part of the journal, so that intake need not wait for all of it. */
    while (ok && progress_oldest_needed(&cursor.progress) < target) {
        journal_make_room(instance->context->journal);
        ok = shed(instance, &shedding, MIN(target, cursor.progress.live.offset + DISK_SEGMENT));
        if (ok)
            instance_adopt_cursor(instance, &cursor);
    }
    if (ok) {
        g_autofree char *text =
            g_strdup_printf("fell so far behind that %" PRIu64 " events were set aside",
                            cursor.progress.aside_count - before);

        health_fault(instance, text, 0, true);
    } else {
        instance->next_shed_ms = clock_ms() + PAUSE_AFTER_FAILURE_MS;
        drop_uncommitted_aside(instance);
        health_fault(instance, shedding.error ? shedding.error->message : "cannot read the journal",
                     0, false);
    }
    health_check_aside(instance);
    cursor_clear(&cursor);
    shedding_clear(&shedding);
}
