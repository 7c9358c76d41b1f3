/* Decodes what a file has of its content beyond the position, into the journal. */
#include "base/hash.h"
#include "follow/internal.h"
#include "follow/pattern.h"
#include "input/reading.h"

enum {
    RECALL_BYTES = 1 << 20
};

struct delivery {
    struct stream stream;
    struct follower *follower;
    char *path; /* A copy, since the file may be found elsewhere meanwhile. */
    struct view view;
    uint64_t offset; /* Of the next read. */
    uint64_t end;
    uint32_t sample; /* At `end`. */
};

static void log_refusal(struct source *source, uint64_t line, struct refusal refusal)
{
    source_log_refusal(((struct delivery *)source)->path, line, refusal);
}

static void stamp(struct source *source, struct event *event, sb_str text, uint64_t offset)
{
    event->base.key = hash_128(&offset, sizeof offset, source->seed);
    event->traits |= EVENT_HAS_KEY | EVENT_DEDUPLICATE;
}

static bool is_from_folder(const struct follower *follower, const char *path)
{
    const GArray *patterns = follower->known.patterns;

    for (guint i = 0; i < patterns->len; i++) {
        if (pattern_is_folder_of(g_array_index(patterns, struct pattern, i).text, path))
            return true;
    }
    return false;
}

static void ignore_refusal(struct source *source, uint64_t line, struct refusal refusal)
{
}

/* Decodes all that has been delivered once more, for the state that it leaves. */
static struct session recall_session(const struct follower *follower, const struct followed *file,
                                     struct view *view)
{
    struct stream stream = {.source = {.refused = ignore_refusal}};
    g_autofree char *text = g_malloc(RECALL_BYTES);
    uint64_t end = file->content->appended.offset;

    session_start(&stream.source.session, file->path, is_from_folder(follower, file->path));
    for (uint64_t offset = 0; offset < end && !view->error; offset += RECALL_BYTES) {
        size_t len = view_read(view, text, MIN(RECALL_BYTES, end - offset), offset);

        stream_add(&stream, (sb_str){text, len});
        struct parcel parcel = stream_decode(&stream, follower->appender.intake, (struct claim){0},
                                             offset + len == end);
        parcel_clear(&parcel);
    }
    stream_clear(&stream);
    return stream.source.session;
}

static struct source resume(const struct follower *follower, const struct followed *file,
                            struct view *view)
{
    const struct content *content = file->content;
    const struct position *position = &content->appended;
    struct source source = {
        .refused = log_refusal,
        .stamp = stamp,
        .seed = content->seed,
        .waiting_end = view->decompressor && file->waiting_size ? UINT64_MAX : file->waiting_size,
        .framer = {.lines = position->lines, .in_array = position->in_array},
        .consumed = position->offset,
    };
    sb_str state = {0};

    if (position->format_state)
        state.ptr = g_bytes_get_data(position->format_state, &state.len);
    if (sb_str_equal(state, sb_str_of(FORMAT_STATE_WITHHELD)))
        source.session = recall_session(follower, file, view);
    else if (state.len > 0)
        session_restore(&source.session, state);
    else
        session_start(&source.session, file->path, is_from_folder(follower, file->path));
    return source;
}

static bool has_transforms(const struct follower *follower)
{
    g_autoptr(GArray) statuses = intake_transform_statuses(follower->appender.intake);

    return statuses->len > 0;
}

static void suspend(const struct follower *follower, const struct source *source,
                    struct content *content)
{
    g_autoptr(GBytes) state = session_save(&source->session);
    struct position position = {source->consumed, source->framer.lines, source->framer.in_array,
                                state, source->session.format && has_transforms(follower)};

    position_assign(&content->appended, &position);
}

/* A full journal can hold a step up for so long that the file is rewritten under it. */
static ssize_t read_text(void *data, char *text, size_t len)
{
    struct delivery *delivery = data;
    struct view *view = &delivery->view;
    size_t count = view_read(view, text, len, delivery->offset);

    if (view->decompressor ? view_was_rewritten(view)
                           : !view_has_sample(view, delivery->end, delivery->sample))
        return 0;
    delivery->offset += count;
    return (ssize_t)count;
}

static bool goes_on(const struct reading *reading, void *data)
{
    return !((struct follower *)data)->is_stopping;
}

static bool deliver_step(struct delivery *delivery, struct content *content)
{
    struct follower *follower = delivery->follower;

    if ((follower->must_save || follower->unsaved_bytes >= follower->step_bytes) &&
        !follower_save(follower))
        return false;
    /* A failed sync has taken the position back. */
    if (content->appended.offset != delivery->stream.source.consumed)
        return false;
    struct reading reading = {
        .stream = &delivery->stream,
        .name = delivery->path,
        .size =
            MIN(delivery->end - delivery->offset, follower->step_bytes - follower->unsaved_bytes),
        .gate = goes_on,
        .gate_data = follower,
        .read = read_text,
        .read_data = delivery,
    };

    reading_run(&reading, &follower->appender, NULL);
    suspend(follower, &delivery->stream.source, content);
    g_hash_table_add(follower->unsynced, content);
    follower->unsaved_bytes += reading.done;
    return reading.done == reading.size;
}

bool deliver(struct follower *follower, struct followed *file)
{
    struct content *content = file->content;

    if (!content || content->appended.offset >= file->held.offset)
        return true;
    struct delivery delivery = {
        .follower = follower,
        .path = g_strdup(file->path),
        .view = files_view(file),
        .offset = content->appended.offset,
        .end = file->held.offset,
        .sample = file->sample,
    };

    delivery.stream.source = resume(follower, file, &delivery.view);
    bool ok = !delivery.view.error;

    while (ok && delivery.offset < delivery.end)
        ok = deliver_step(&delivery, content);
    stream_clear(&delivery.stream);
    view_close(&delivery.view);
    g_free(delivery.path);
    return ok;
}

static void retry_all(struct follower *follower)
{
    struct followed *file;

    FOR_EACH_FOLLOWED (file, follower->known.files.by_id) {
        if (g_hash_table_contains(follower->unsynced, file->content))
            file->is_done = false;
    }
}

bool deliver_settle(struct follower *follower)
{
    g_autoptr(GError) error = NULL;
    bool is_synced = appender_wait(&follower->appender, &error);
    GHashTableIter unsynced;

    if (!is_synced)
        retry_all(follower);
    if (!is_synced && !follower->is_stopping)
        log_complain(&follower->complaint, "followed files wait: %s", error->message);
    g_hash_table_iter_init(&unsynced, follower->unsynced);
    for (struct content *content; g_hash_table_iter_next(&unsynced, (void **)&content, NULL);) {
        if (is_synced) {
            position_assign(&content->synced, &content->appended);
            catalog_touch(&follower->known.catalog, content);
        } else {
            position_assign(&content->appended, &content->synced);
        }
        g_hash_table_iter_remove(&unsynced);
    }
    return is_synced;
}
